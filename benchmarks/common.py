"""What the benchmarks share: paths, running our programs under a CPU clock, and tables."""

import json
import os
import re
import subprocess
import sys
import tempfile
import time
import traceback
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parent.parent
BUILD = Path(os.environ.get("PLANETSHINE_BUILD", ROOT / "target" / "release"))
WORK = ROOT / "benchmarks" / ".work"
WORK.mkdir(exist_ok=True)
SUMMARY = WORK / "summary"


def test_data() -> Path:
    """The folder that holds `data/` and `reference/`."""
    folder = os.environ.get("PLANETSHINE_TEST_DATA")
    if folder is None:
        sys.exit("set PLANETSHINE_TEST_DATA to the folder that holds data/ and reference/")
    return Path(folder)


@dataclass
class Run:
    """A finished program: the JSON that it printed, and what it cost."""

    result: Any
    cpu_seconds: float
    wall_seconds: float
    peak_megabytes: float


# A child's peak memory starts at its parent's, so a small interpreter stands in between.
_METER = """
import os, sys, time
start = time.perf_counter()
_, status, usage = os.wait4(os.posix_spawn(sys.argv[2], sys.argv[2:], os.environ), 0)
wall = time.perf_counter() - start
with open(sys.argv[1], "w") as out:
    print(usage.ru_utime + usage.ru_stime, wall, usage.ru_maxrss / 1024, file=out)
sys.exit(os.waitstatus_to_exitcode(status))
"""


def measure(program: Path, *arguments: object) -> Run:
    """Run a program that prints JSON, and measure the whole process."""
    with tempfile.NamedTemporaryFile("r") as cost:
        command = [str(program), *map(str, arguments)]
        meter = [sys.executable, "-S", "-c", _METER, cost.name]
        done = subprocess.run(meter + command, capture_output=True, text=True, check=False)
        if done.returncode != 0:
            raise RuntimeError(f"{' '.join(command)} failed: {done.stderr}")
        return Run(json.loads(done.stdout), *map(float, cost.read().split()))


def planetshine(*arguments: object, threads: int = 1) -> Run:
    """Run the command with `--json`."""
    return measure(BUILD / "planetshine", *arguments, "--json", "--threads", threads)


def example(name: str, *arguments: object) -> Run:
    """Run one of the library's example programs."""
    return measure(BUILD / "examples" / name, *arguments)


def print_table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """Print a Markdown table, with floats to three significant digits."""
    print("| " + " | ".join(header) + " |")
    print("|" + "---|" * len(header))
    for row in rows:
        cells = (f"{float(f'{x:.3g}'):g}" if isinstance(x, float) else str(x) for x in row)
        print("| " + " | ".join(cells) + " |")
    print(flush=True)


def record(task: str, measure: str, figures: Iterable[float], target: str, **more: object) -> None:
    """Keep one row for `benchmarks/run all`: the range of some figures beside their target.

    A target is `≥ X` or `≤ X`. The row may also have an `agreement` and its peak `megabytes`.
    """
    values = [float(figure) for figure in figures]
    row = {"task": task, "measure": measure, "range": [min(values), max(values)], "target": target}
    SUMMARY.mkdir(exist_ok=True)
    name = re.sub(r"\W", "_", f"{task} {measure}")
    script = Path(sys.argv[0]).stem
    (SUMMARY / f"{name}.json").write_text(json.dumps(row | more | {"script": script}))


def peer_results(jobs: Mapping[str, Callable[[], Any]]) -> dict[str, Any]:
    """Run slow peers, one process to a core, and keep each result so that a run can resume.

    Delete `benchmarks/.work` to measure them afresh. With PLANETSHINE_PEER_SECONDS set, no job
    starts after that many seconds, and the script stops once those that did start are done.
    """
    paths = {name: WORK / (re.sub(r"\W", "_", name) + ".json") for name in jobs}
    deadline = time.monotonic() + float(os.environ.get("PLANETSHINE_PEER_SECONDS", "inf"))
    running = 0
    for name in (name for name in jobs if not paths[name].exists()):
        if running == os.cpu_count():
            os.wait()
            running -= 1
        if time.monotonic() > deadline:
            break
        if os.fork() == 0:
            try:
                paths[name].write_text(json.dumps(jobs[name]()))
            except Exception:
                traceback.print_exc()
            os._exit(0)
        running += 1
    for _ in range(running):
        os.wait()
    if missing := [name for name in jobs if not paths[name].exists()]:
        sys.exit(f"still to run: {', '.join(missing)}")
    return {name: json.loads(path.read_text()) for name, path in paths.items()}
