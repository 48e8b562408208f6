"""Time avp beside an earlier release and beside its peers, in one run. Prints Markdown. Linux only.

python benchmarks/speed.py REFERENCE_FOLDER WORK_FOLDER [--released PROGRAM] [--vartriage PROGRAM] [--all]

It needs bcftools and bgzip. The inputs are made once, in WORK_FOLDER, where each avp also has a home of its own.
"""

import argparse
import os
import re
import shlex
import shutil
import statistics
import subprocess
import sys
import tempfile
from functools import partial
from pathlib import Path
from typing import NamedTuple

from measured_run import AVP, Cost, measured
from speed_inputs import MARFAN, SAMPLES, SEQUENCED, make_inputs
from speed_server import time_server, warm_request

TSV = "-o {out}/x.tsv"
NOTE = "--notes {samples}/note.txt"
SAMPLE = f"{{samples}}/patient.vcf {NOTE}"
SPLIT_VEP = """bcftools +split-vep -c gnomADe_AF:Float -i 'gnomADe_AF<0.02 || gnomADe_AF="."' -s worst:missense+"""
FENOMINAL = "import sys, fenominal; print(fenominal.Fenominal('hp.json').map_text(open(sys.argv[1]).read()))"
RANK_ALL = "import sys, avp; p = avp.Prioritizer(); [p.rank(c) for c in avp.read_cases(sys.argv[1])[:int(sys.argv[2])]]"
FIT = (
    "import sys, avp; table = avp.feature_table(avp.read_cases(sys.argv[1])); "
    "avp.VariantRanker().fit(table.features, table.causal)"
)
ANNOTATE = "avp annotate raw/{count}.vcf --fasta raw/genome.fa --gff raw/genes.gff3 -o {{out}}/x.vcf"
REAL_FILES = {
    "real exome, bcftools csq, no frequencies": "annotated/exome_bcsq.vcf.gz",
    "real trio, bcftools csq": "annotated/trio_bcsq.vcf.gz --ped {real}/annotated/trio_bcsq.ped",
    "real trio, VEP and SnpEff": "annotated/trio_vep_snpeff.vcf.gz --ped {real}/annotated/trio_vep_snpeff.ped",
    "real trio, ANNOVAR": "annotated/trio_annovar.vcf.gz --ped {real}/annotated/trio_annovar.ped",
    "real panel, VEP with plugins": "annotated/panel_vep_plugins.vcf.gz",
    "real ANNOVAR table": "tables/annovar_multianno.txt.gz",
    "real Nirvana JSON": "tables/nirvana.json.gz",
}
PEERS = {
    "vartriage": "{vartriage} --vcf {input} --output {out}/x.json",
    "bcftools +split-vep": f"{SPLIT_VEP} -o /dev/null {{input}}",
    "bcftools csq": "bcftools csq -p a -f raw/genome.fa -g raw/genes.gff3 -o {out}/x.vcf {input}",
    "Exomiser-style": "{python} {bench}/baseline.py exomiser-style {input} {out}",
    "fenominal": f'{{fenominal}} -c "{FENOMINAL}" {{input}}',
}


class Work(NamedTuple):
    label: str
    command: str
    runs: int = 5
    peer: str = ""
    peer_input: str = ""
    released: str = ""  # the earlier release's way to do it, where it has another


class Program(NamedTuple):
    command: list[str]
    home: Path

    @property
    def environment(self):
        """With PYTHONPATH, a release would import the checkout's code in place of its own."""
        unset = ("AVP_TOKEN",) if self.command == AVP else ("AVP_TOKEN", "PYTHONPATH")
        return {name: value for name, value in os.environ.items() if name not in unset} | {"AVP_HOME": str(self.home)}


FIRST_RUN = Work("`rank`, first run: compiles the index", f"avp rank {SAMPLE} {TSV}", 1)
WARM_REQUEST = Work("Warm `POST /v1/rank`, 1,500 records and a note", "", 3)
RAW = Work(
    "`rank`, raw VCF of 60,000 annotated on the fly",
    f"avp rank raw/60000.vcf {NOTE} {TSV}",
    3,
    released=f"{ANNOTATE.format(count=60000)} && avp rank {{out}}/x.vcf {NOTE} {TSV}",
)


def main_work():
    exome, genome = "exome.vcf.gz", "genome.vcf.gz"
    yield FIRST_RUN
    yield Work("`rank`, cold exome of 60,000 with a note", f"avp rank {exome} {NOTE} {TSV}", 7, "vartriage", exome)
    yield Work("`rank`, genome of 4.8 million", f"avp rank {genome} {NOTE} {TSV}", 3, "bcftools +split-vep", genome)
    yield Work("`rank`, trio genome", f"avp rank trio.vcf.gz --ped trios/case00001.ped {NOTE} {TSV}", 3)
    yield Work("`rank`, 150,000 records, mostly candidates", f"avp rank candidates.vcf.gz {NOTE} {TSV}", 3)
    yield Work("`rank`, exome with 200 VEP columns and 30 transcripts", f"avp rank wide.vcf.gz {NOTE} {TSV}", 3)
    for label, folder in (("493 filtered", "exomes"), (f"{SEQUENCED} sequenced, no frequencies", "sequenced")):
        yield Work(f"`batch --jobs 1`, exomes: {label}", f"avp batch {folder}/cases.tsv -o {{out}} --jobs 1", 3)
    yield WARM_REQUEST
    yield Work("`annotate`, 60,000 records", ANNOTATE.format(count=60000), 9, "bcftools csq", "raw/60000.vcf")
    yield RAW
    yield Work("`train`, adding 6 cases", "avp train {samples}/cases.tsv -o {out}/x", 1)
    among = "patients15000.tsv --library patients15000.tsv"
    yield Work("`similar`, 15,000 among themselves", f"avp similar {among} {TSV}", 1)


def other_work():
    note = "{samples}/note.txt"
    yield Work("`--help`", "avp --help")
    yield Work("`data status`", "avp data status")
    for ending in ("tsv", "json", "html", "vcf.gz"):
        yield Work(f"`rank`, 1,500 records, to `.{ending}`", f"avp rank {SAMPLE} -o {{out}}/x.{ending}")
    yield Work("`rank`, an exome among 1,000 samples", f"avp rank joint.vcf.gz --proband proband {NOTE} {TSV}", 1)
    for label, files in REAL_FILES.items():
        yield Work(f"`rank`, {label}", f"avp rank {{real}}/{files} {NOTE} {TSV}", 3)
    yield Work("`why`, 1,500 records", f"avp why {{samples}}/patient.vcf ANKRD11 {NOTE}", 3)
    yield Work("`why`, exome of 60,000", f"avp why exome.vcf.gz TTN {NOTE}", 3)
    yield Work("`genes`, all 19,000", f"avp genes {NOTE} {TSV}")
    yield Work("`diseases`", f"avp diseases {NOTE} {TSV}")
    yield Work("`phenotypes`, 280 words", f"avp phenotypes {note}", 3, "fenominal", note)
    yield Work("`phenotypes`, 1 MB", "avp phenotypes long.txt", 1, "fenominal", "long.txt")
    yield Work("`phenotypes`, 700 kB without a full stop", "avp phenotypes odd.txt", 1)
    yield Work("`batch`, 6 cases", "avp batch {samples}/cases.tsv -o {out}", 3)
    for label, folder in (("493 filtered exomes", "exomes"), ("493 cases without a VCF", "findings")):
        batch = f"avp batch {folder}/cases.tsv -o {{out}}"
        yield Work(f"`batch`, {label}", batch, 1, "Exomiser-style", folder)
    yield Work("`annotate`, 1,500 records", ANNOTATE.format(count=1500), 1, "bcftools csq", "raw/1500.vcf")
    yield Work("`simulate`, 1 exome", "avp simulate -n 1 -o {out}/x", 1)
    yield Work("`simulate`, 400 mixed exomes", "avp simulate -n 400 --mixed -o {out}/x", 1)
    yield Work("`simulate`, 3,000 without a VCF", "avp simulate -n 3000 --no-vcf -o {out}/x", 1)
    yield Work("`train`, adding 100 exomes", "avp train simulated/cases.tsv -o {out}/x", 1)
    for label, cases in (("6 cases", "{samples}/cases.tsv"), ("100 exomes", "simulated/cases.tsv")):
        yield Work(f"`evaluate`, {label}", f"avp evaluate {cases}", 1)
    for count in (100, 2_500):
        command = f"avp similar patients{count}.tsv --library patients{count}.tsv {TSV}"
        yield Work(f"`similar`, {count:,} among themselves", command, 1)
    for count in (2_500, 100_000):
        yield Work(f"`screen`, {count:,} patients", f"avp screen patients{count}.tsv --known patients100.tsv {TSV}", 1)
    for count in (5_000, 100_000):
        tables = f"biobank{count}/codes.tsv --diagnosed biobank{count}/diagnosed.tsv"
        yield Work(f"`severity`, {count:,} patients", f"avp severity {tables} --disease {MARFAN} {TSV}", 1)
    for count, runs in ((1, 3), (71, 1)):
        yield Work(f"Python, `rank`, {count} with a note", f'{{python}} -c "{RANK_ALL}" notes/cases.tsv {count}', runs)
    yield Work("Python, `feature_table` and `fit`, 100 exomes", f'{{python}} -c "{FIT}" simulated/cases.tsv', 1)


def cost(template, names, program):
    """Of one run, with an empty folder for its output. `&&` joins its steps."""
    with tempfile.TemporaryDirectory() as out, tempfile.TemporaryFile("w+") as log:
        steps = []
        for step in template.split(" && "):
            words = [word.format(**names, out=out) for word in shlex.split(step)]
            command = [*program.command, *words[1:]] if words[0] == "avp" else words
            try:
                steps.append(measured(command, stdout=subprocess.DEVNULL, stderr=log, env=program.environment))
            except subprocess.CalledProcessError:
                log.seek(0)
                print(f"{shlex.join(command)} failed:\n{log.read()[-2000:]}", file=sys.stderr)
                return None
    wall, cpu, peak = zip(*steps, strict=True)
    return Cost(sum(wall), sum(cpu), max(peak))


def in_turns(contenders, runs):
    """Each one's median cost, or None if it failed. They take turns, since a machine's speed drifts."""
    rounds = [[run() for run in contenders.values()] for _ in range(runs)]
    return {
        name: Cost(*map(statistics.median, zip(*costs, strict=True))) if all(costs) else None
        for name, costs in zip(contenders, zip(*rounds, strict=True), strict=True)
    }


def avp_cost(work, names, program):
    released = program.command != AVP
    if work is WARM_REQUEST:
        return warm_request(program)
    if work is FIRST_RUN:
        if not program.home.exists():  # its libraries have no bytecode yet either
            cost(work.command, names, program)
        shutil.rmtree(program.home, ignore_errors=True)
    if work is RAW and not released:
        program = program._replace(home=program.home.with_name("with-genome"))
        shutil.rmtree(program.home / "data", ignore_errors=True)
        cost(f"avp data add genome raw/genome.fa raw/genes.gff3 --build GRCh38 && {work.command}", names, program)
    return cost((released and work.released) or work.command, names, program)


def seconds(value):
    return f"{1000 * value:.0f} ms" if value < 0.1 else f"{value:.2f} s"


def beside(other, own):
    """Another program's figures, and how many times as fast avp is by the clock."""
    if not other:
        return ["failed", ""]
    figures = f"{seconds(other.wall)}, {seconds(other.cpu)}, {other.peak_mb:.0f} MB"
    return [figures, f"{other.wall / own.wall:.2f}" if own else ""]


def time_commands(chosen, names, current, released):
    """Whether every run succeeded."""
    print("| Work | Clock | CPU | Peak, MB | Released: the same | Times as fast | Peer | The same | Times as fast |")
    print("|---|--:|--:|--:|---|--:|---|---|--:|")
    whole = True
    for work in chosen:
        contenders = {"own": partial(avp_cost, work, names, current)}
        if released and not work.command.startswith("{python}"):
            contenders["released"] = partial(avp_cost, work, names, released)
        if work.peer and names.get(work.peer, True):
            contenders["peer"] = partial(cost, PEERS[work.peer].replace("{input}", work.peer_input), names, current)
        costs = in_turns(contenders, work.runs)
        own = costs["own"]
        cells = [seconds(own.wall), seconds(own.cpu), f"{own.peak_mb:.0f}"] if own else ["failed", "", ""]
        cells += beside(costs["released"], own) if "released" in costs else ["", ""]
        cells += [work.peer, *beside(costs["peer"], own)] if "peer" in costs else ["", "", ""]
        print("|", " | ".join([work.label, *cells]), "|", flush=True)
        whole &= "failed" not in cells
    return whole


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("reference", type=os.path.abspath)
    parser.add_argument("work", type=os.path.abspath)
    parser.add_argument("--released", type=os.path.abspath, metavar="PROGRAM", help="an earlier release's `avp`")
    parser.add_argument("--vartriage", type=os.path.abspath, metavar="PROGRAM", help="vartriage's own command")
    parser.add_argument("--fenominal", type=os.path.abspath, metavar="PYTHON", help="an interpreter with fenominal")
    parser.add_argument("--all", action="store_true", help="also every other command, and every route")
    parser.add_argument("--only", default="", metavar="PATTERN", help="of the rows' labels; `serve` for the routes")
    args = parser.parse_args()
    work, bench = Path(args.work), Path(args.reference, "bench")
    work.mkdir(parents=True, exist_ok=True)
    os.chdir(work)
    # Every program runs from bytecode, as pip leaves it, however it was installed.
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
    os.environ["PYTHONPYCACHEPREFIX"] = str(work / "bytecode")
    subprocess.run([sys.executable, "-m", "compileall", "-q", SAMPLES.parent / "avp"], check=True)
    make_inputs(bench, work, args.all)
    names = vars(args) | {"python": sys.executable, "samples": SAMPLES, "bench": bench}
    names["real"] = Path(args.reference, "data", "vcf")
    current = Program(AVP, work / "homes" / "current")
    released = args.released and Program([args.released], work / "homes" / "released")
    rows = [*main_work(), *(other_work() if args.all else ())]
    whole = time_commands([row for row in rows if re.search(args.only, row.label)], names, current, released)
    if args.all and re.search(args.only, "serve"):
        time_server(current)
    sys.exit(not whole)


if __name__ == "__main__":
    main()
