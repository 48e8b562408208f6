import numpy as np
import pytest

from avp.knowledge.sparse import SparseRows, compile_rows
from avp.knowledge.store import Lookup, Ragged, stable_order


@pytest.mark.parametrize("seed", range(20))
def test_a_total_of_rows_is_that_of_the_whole_matrix(seed):
    rng = np.random.default_rng(seed)
    width = int(rng.choice([1, 255, 256, 300, 70_000]))
    matrix = rng.random((12, width)) * (rng.random((12, width)) < rng.choice([0, 0.05, 0.5], (12, 1)))
    rows, columns = matrix.nonzero()
    stored = compile_rows("x", Ragged.grouped(rows, columns, 12), matrix[rows, columns], width)
    for count in (0, 1, 8):
        chosen, weights = rng.integers(12, size=count), rng.random(count)
        np.testing.assert_allclose(SparseRows(stored, "x").total(chosen, weights), weights @ matrix[chosen], rtol=1e-5)


@pytest.mark.parametrize("count", [0, 1, 2, 255, 256, 257])
def test_stable_order_is_numpys(count):
    numbers = np.random.default_rng(count).integers(-3, 9, count) * 10**8
    assert stable_order(numbers).tolist() == np.argsort(numbers, kind="stable").tolist()


@pytest.mark.parametrize("numbers", [{}, {"BRCA1": 3, "BRCA": 0, "Ä1": 7, "A": 2}])
def test_a_lookup_answers_as_a_dictionary(numbers):
    lookup = Lookup(Lookup.stored("names", numbers), "names")
    for name in (*numbers, "", "B", "BRCA11", "BRCA\0", "ÄÄÄÄ", "\ud800", "Z" * 1000):
        assert lookup.get(name) == numbers.get(name)
