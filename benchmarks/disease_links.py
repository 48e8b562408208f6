"""Check the inferred role of each gene-disease link against Orphanet's: python benchmarks/disease_links.py REFERENCE"""

from __future__ import annotations

import collections
import json
import sys
from pathlib import Path

from avp.files import read_text
from avp.knowledge import load_knowledge
from avp.knowledge.diseases import Role


def orphanet_roles(path: Path) -> dict[tuple[str, str], str]:
    return {
        (f"ORPHA:{packet['ORPHAcode']}", link["Gene"]["Symbol"]): link["Gene"]["DisorderGeneAssociationType"]
        for packet in map(json.loads, read_text(path).splitlines())
        if isinstance(packet.get("Genes"), list)
        for link in packet["Genes"]
    }


def main(reference: str) -> None:
    stated = orphanet_roles(Path(reference, "data/knowledge/orphapackets.jsonl.gz"))
    knowledge = load_knowledge()
    diseases, counts = knowledge.diseases, collections.defaultdict(collections.Counter)
    for disease, gene, role in zip(diseases.roles.rows, diseases.associated.values, diseases.roles.values, strict=True):
        if kind := stated.get((diseases.ids[disease], knowledge.genes.symbols[gene])):
            counts[kind.partition(" mutation")[0]][role] += 1
    print("Orphanet's type", *(role.name.lower() for role in Role), sep="\t")
    for kind, inferred in sorted(counts.items()):
        print(kind, *(inferred[role] for role in Role), sep="\t")


if __name__ == "__main__":
    main(*sys.argv[1:])
