"""Reading the note in a second process changes no result and no message, and leaves no process behind."""

import subprocess
import sys

import pytest

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="avp forks on Linux only")

FORKING = """import os, time
os.sched_getaffinity = lambda _: {0, 1}
from avp.cli.ahead import done_ahead
"""


def printed(code):
    done = subprocess.run([sys.executable, "-c", FORKING + code], capture_output=True, text=True, timeout=60)
    assert (done.returncode, done.stderr) == (0, "")
    return done.stdout.strip()


def test_a_large_result_comes_from_another_process():
    code = """with done_ahead(lambda: [os.getpid()] * 500_000) as result:
    found = result()
print(len(found), found[0] != os.getpid())"""
    assert printed(code) == "500000 True"


@pytest.mark.parametrize("work", ["1 / 0", "os.kill(os.getpid(), 9)", "exit(3)", "lambda: 'no pickle'"])
def test_work_that_fails_is_left_to_the_caller(work):
    assert printed(f"with done_ahead(lambda: {work}) as result: print(result())") == "None"


def test_nothing_is_forked_once_numpy_is_loaded():
    assert printed("import numpy\nwith done_ahead(os.getpid) as result: print(result())") == "None"


def test_work_that_is_no_longer_wanted_is_stopped():
    code = """with done_ahead(lambda: time.sleep(100)): pass
try: os.wait()
except ChildProcessError: print("gone")"""
    assert printed(code) == "gone"


def test_a_note_from_a_pipe_ranks_as_one_from_a_file(avp, samples):
    command = [sys.executable, "-m", "avp", "rank", samples / "patient.vcf", "--notes", "/dev/stdin"]
    piped = subprocess.run(command, input=(samples / "note.txt").read_text(), capture_output=True, text=True)
    assert piped.stdout == avp("rank", samples / "patient.vcf", "--notes", samples / "note.txt").stdout


def test_a_note_that_cannot_be_read_is_refused_once(samples, tmp_path):
    (note := tmp_path / "note.txt").write_bytes(b"\xff\xfe\xfa seizures")
    command = [sys.executable, "-m", "avp", "rank", samples / "patient.vcf", "--notes", note]
    done = subprocess.run(command, capture_output=True, text=True)
    assert (done.returncode, done.stderr.count("not UTF-8")) == (2, 1)
