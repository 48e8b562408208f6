"""`avp annotate`: give a raw VCF consequences, population frequencies and ClinVar classes."""

from __future__ import annotations

import argparse
from pathlib import Path

from avp.bcftools import Bcftools
from avp.cli.options import warn
from avp.records.case import Case
from avp.records.errors import InputError


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("vcf", type=Path, metavar="VCF", help="a VCF, gVCF or BCF")
    parser.add_argument(
        "--fasta", type=Path, metavar="FILE", help="its genome; default: that of `avp data fetch genome`"
    )
    parser.add_argument("--gff", type=Path, metavar="FILE", help="Ensembl's or GENCODE's genes, as GFF3")
    parser.add_argument("--frequencies", type=Path, metavar="VCF", help="an indexed population VCF, such as gnomAD's")
    parser.add_argument("--clinvar", type=Path, metavar="VCF", help="ClinVar's VCF; default: the stored one")
    parser.add_argument("-o", "--output", type=Path, required=True, metavar="FILE", help=".vcf, .vcf.gz or .bcf")


def run(args: argparse.Namespace) -> None:
    with Bcftools() as bcftools:  # its processes load while this one does
        _annotate(args, bcftools)


def _annotate(args: argparse.Namespace, bcftools: Bcftools) -> None:
    from avp.genome.annotator.annotate import annotate
    from avp.genome.annotator.reference import Reference, stored_reference
    from avp.genome.formats.detect import open_variants

    if bool(args.fasta) != bool(args.gff):
        raise InputError("--fasta and --gff go together. Give both, or neither for the stored genome.")
    vcf = open_variants(args.vcf)
    if not (reference := Reference(args.fasta, args.gff) if args.fasta else stored_reference(vcf, None)):
        raise InputError("no genome is stored. Give --fasta and --gff, or run `avp data fetch genome`.")
    case = Case(frequencies=args.frequencies, clinvar=args.clinvar)
    annotate(vcf, reference, args.output, case, bcftools, lambda line: warn([line]))
