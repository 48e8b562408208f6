"""Raw files annotated on the way to a ranking, with the stored genome."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path

from avp.bcftools import Bcftools
from avp.genome.annotations.field_maps import find_layout
from avp.genome.annotator.annotate import Annotation
from avp.genome.annotator.reference import stored_reference
from avp.genome.builds import build_of, settle_build
from avp.genome.stored import Respelled
from avp.genome.vcf.file import VcfFile
from avp.records.case import Case


def annotated(files: Sequence[VcfFile], raw: object, case: Case, folder: Path) -> tuple[list[VcfFile], Respelled]:
    """The files, with annotated copies in `folder` under the old names. `raw` is the path of the patient's.

    Relatives' raw files are normalised too, or their indels would not match the patient's.
    """
    results, respelled = [], Respelled()
    patient = next(file.header.samples for file in files if file.path == raw)
    for number, file in enumerate(files):
        stated = settle_build(build_of(file.header, file.path), case, file.path)
        needed = file.path == raw or (bool(file.head) and not find_layout(file, case.field_map))
        if needed and (reference := stored_reference(file, stated)):
            (own := folder / str(number)).mkdir()
            with Bcftools() as bcftools:
                annotation = Annotation(file, reference, own)
                copy = VcfFile(annotation.write(bcftools))
            copy.path, copy.warnings = file.path, file.warnings
            copy.warnings.update(line.removeprefix(f"{file.path}: ") for line in annotation.warnings)
            if file.header.samples == patient:  # a relative's file may spell the allele in its own way
                respelled |= annotation.respelled
            file = copy
        results.append(file)
    return results, respelled
