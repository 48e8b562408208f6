"""Arithmetic on features, written as text so that a model can store its own terms. No formula is run as code."""

from __future__ import annotations

import ast
import functools
import operator
from collections.abc import Callable, Mapping
from typing import Any

import numpy as np

Columns = dict[str, np.ndarray]
Node = str | float | tuple  # a feature's name, a number, or a function and its arguments

LONGEST = 1000  # characters
OPERATORS: dict[type, Callable[..., Any]] = {
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Mult: operator.mul,
    ast.Div: np.divide,
    ast.USub: operator.neg,
}
COMPARISONS: dict[type, np.ufunc] = {
    ast.Lt: np.less,
    ast.LtE: np.less_equal,
    ast.Gt: np.greater,
    ast.GtE: np.greater_equal,
    ast.Eq: np.equal,
}
FUNCTIONS: dict[str, Callable[..., Node]] = {
    "min": lambda a, b: (np.minimum, a, b),
    "max": lambda a, b: (np.maximum, a, b),
    "log": lambda a: (np.log, (np.maximum, a, 1e-30)),
    "logaddexp": lambda a, b: (np.logaddexp, a, b),
    "clip": lambda a, low, high: (np.minimum, (np.maximum, a, low), high),
    "where": lambda condition, a, b: (np.where, condition, a, b),
}
_AS_NUMBER = operator.methodcaller("astype", np.float32)


class Formula:
    """Numbers, feature names, + - * /, comparisons and FUNCTIONS. A name that is no identifier stands in quotes."""

    def __init__(self, text: str) -> None:
        self.text, self.features = text, set[str]()
        try:
            if len(text) > LONGEST:
                raise SyntaxError
            self.root = self._node(ast.parse(text, mode="eval").body)
        except (SyntaxError, RecursionError, TypeError):  # the last for a function's count of arguments
            raise ValueError(f"{text[:80]!r} is not a formula") from None

    def __call__(self, columns: Mapping[str, np.ndarray]) -> Any:
        return calculation(self)(columns)[0]

    def __reduce__(self) -> tuple[Any, ...]:
        return formula, (self.text,)

    def _node(self, syntax: ast.expr) -> Node:
        match syntax:
            case ast.Name(name) | ast.Constant(str(name)):
                self.features.add(name)
                return name
            case ast.Constant(int(number) | float(number)):
                return number
            case ast.BinOp(left, sign, right) if type(sign) in OPERATORS:
                return OPERATORS[type(sign)], self._node(left), self._node(right)
            case ast.Call(ast.Name(name), arguments, []) if name in FUNCTIONS:
                return FUNCTIONS[name](*map(self._node, arguments))
            case ast.Compare(left, [sign], [right]) if type(sign) in COMPARISONS:
                return _AS_NUMBER, (COMPARISONS[type(sign)], self._node(left), self._node(right))
            case ast.UnaryOp(sign, operand) if type(sign) in OPERATORS:
                return OPERATORS[type(sign)], self._node(operand)
        raise SyntaxError


class Calculation:
    """Several formulas as one list of steps, in which what they have in common is worked out once."""

    def __init__(self, *formulas: Formula) -> None:
        self._features = sorted(set().union(*(each.features for each in formulas)))
        self._places: dict[Node, int] = {name: place for place, name in enumerate(self._features)}
        self._start: list[Any] = []  # after the features: each number, and a place for each step's result
        self._steps: list[tuple[int, Callable[..., Any], operator.itemgetter, bool]] = []
        self._results = [self._place(each.root) for each in formulas]

    def _place(self, node: Node) -> int:
        if isinstance(node, tuple):
            node = node[0], *map(self._place, node[1:])
        if node not in self._places:
            place = self._places[node] = len(self._places)
            self._start.append(node)
            if isinstance(node, tuple):
                self._steps.append((place, node[0], operator.itemgetter(*node[1:]), len(node) > 2))
        return self._places[node]

    def __call__(self, columns: Mapping[str, np.ndarray]) -> list[Any]:
        values = [columns[name] for name in self._features] + self._start
        for place, function, arguments, several in self._steps:
            values[place] = function(*arguments(values)) if several else function(arguments(values))
        return [values[place] for place in self._results]


@functools.lru_cache(maxsize=2048)
def formula(text: str) -> Formula:
    return Formula(text)


@functools.lru_cache(maxsize=256)
def calculation(*formulas: Formula) -> Calculation:
    return Calculation(*formulas)
