"""Gives every command each kind of bad file and bad flag, under caps on time and memory.

A refusal must come in time, with exit code 1 or 2 and a message. It lists whatever does otherwise.
"""

import gzip
import resource
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
from common import BUILD, test_data

SECONDS, BYTES = 10, 3 << 30
STAR = "--star-mass 1 --star-radius 1 --teff 5800 --band tess"
COMMANDS = {
    "prepare": "",
    "search": "",
    "fit": "--period 2",
    "compare": f"--period 2 {STAR}",
    "simulate": "--period 2 --add",
    "inject": "",
    "run": "",
    "train": "--out weights",
    "survey": "",
    "report": "",
}
# Each goes to every command that has the flag.
BAD_FLAGS = """
    --period=0 --period=-1 --period=nan --period=inf --period=5:1 --period=1:1
    --period=1e-12 --period=1e300 --period=2+--1 --epoch=nan --epoch=1e300 --star-mass=0
    --star-mass=-1 --star-mass=nan --star-radius=1e30 --star-radius=1+--1 --teff=0 --teff=1e12
    --band=none --band=/ --dilution=1 --dilution=-1 --dilution=nan --exposure=-1 --exposure=1e12
    --bin=0 --bin=nan --bin=1e12 --mask=0,0,1 --mask=1,0,1e9 --mask=1,nan,1 --clip-sigma=0
    --split-gap=-1 --flux-column=99 --time-column=none --time-offset=nan --time-system=none
    --coordinates=0,100 --max-signals=0 --null-trials=99999999999 --max-false-alarm=2
    --duration=0:1 --duration=1e-9:1e-8 --weights=none --prior=none=uniform:0:1
    --prior=impact=uniform:1:0 --prior=radius_ratio=normal:0:-1 --fix=radius_ratio=nan
    --fix=none --model=none --models=circ:Z --effort=0 --effort=1e9 --odds=planet=-1 --ess=0
    --chains=1 --max-steps=0 --span=1e12 --span=-1 --cadence=0 --cadence=1e-12 --injections=0
    --injections=99999999999 --bins=0 --planet-radius=5:1 --albedo=-1 --samples=0 --epochs=0
    --batch=0 --learning-rate=nan --versions=0 --threads=0 --config=none.toml --config=picture.csv
    --out=good.csv/under --trend-window=0 --trend-window=nan --searched=2:1
"""


def table(times: np.ndarray, flux: np.ndarray) -> bytes:
    return (
        "time,flux\n" + "".join(f"{t},{f}\n" for t, f in zip(times, flux, strict=True))
    ).encode()


def write_files(folder: Path) -> list[str]:
    """The names of files that no command can use. `good.csv` is beside them."""
    random, times = np.random.default_rng(0), np.arange(2000) / 96
    flux = 1 + 1e-3 * random.standard_normal(times.size) - 0.01 * (times % 2 < 0.1)
    fits = next((test_data() / "data" / "wasp-4").glob("*.fits")).read_bytes()
    files = {
        "empty.csv": b"",
        "header.csv": b"time,flux\n",
        "picture.csv": b"\x89PNG\r\n\x1a\n" + random.bytes(5000),
        "noise.csv": random.bytes(50_000),
        "prose.csv": b"It was a dark and stormy night.\n" * 500,
        "one-column.csv": b"flux\n" + b"1.0\n" * 500,
        "one-line.csv": b"1," * 20_000_000,
        "nan.csv": table(times, np.nan * flux),
        "infinite.csv": table(np.inf + times, flux),
        "one-time.csv": table(0 * times, flux),
        "one-row.csv": table(times[:1], flux[:1]),
        "zero.csv": table(times, 0 * flux),
        "cut.fits": fits[: len(fits) // 2],
        "header.fits": fits[:2880],
        "cut.fits.gz": gzip.compress(fits, 1)[:100_000],
        "bomb.csv.gz": gzip.compress(b"1,1\n" * 25_000_000, 1) * 30,
    }
    for name, content in (files | {"good.csv": table(times, flux)}).items():
        (folder / name).write_bytes(content)
    return [*files, "missing.csv"]


def fault(folder: Path, arguments: list[str]) -> tuple[str, float]:
    """What is wrong with how the command refuses these arguments, and how long it takes."""
    start = time.monotonic()
    command = [str(BUILD / "planetshine"), *arguments]
    pipes = {"stdout": subprocess.DEVNULL, "stderr": subprocess.PIPE}
    with subprocess.Popen(command, cwd=folder, text=True, **pipes) as child:  # type: ignore
        resource.prlimit(child.pid, resource.RLIMIT_DATA, (BYTES, BYTES))
        try:
            said = child.communicate(timeout=SECONDS)[1]
        except subprocess.TimeoutExpired:
            child.kill()
            return "no answer in time", SECONDS
    refused = child.returncode in (1, 2) and "error" in said and "panicked" not in said
    return "" if refused else f"exit {child.returncode}: {said[-200:]!r}", time.monotonic() - start


def main() -> None:
    with tempfile.TemporaryDirectory() as name:
        folder, cases = Path(name), []
        files = write_files(folder)
        for command, needed in COMMANDS.items():
            usage = subprocess.check_output([BUILD / "planetshine", command, "--help"], text=True)
            cases += [[command, file, *needed.split()] for file in files]
            for flag in (flag for flag in BAD_FLAGS.split() if f"  {flag.split('=')[0]} " in usage):
                options = f" {needed}".split(" --")[1:]
                others = [
                    f"--{own}" for own in options if not flag.startswith(f"--{own.split()[0]}=")
                ]
                cases.append([command, "good.csv", *" ".join(others).split(), flag])
        with ThreadPoolExecutor(2) as pool:
            outcomes = list(pool.map(lambda case: fault(folder, case), cases))
    faults = [
        f"{' '.join(case)}: {found}"
        for case, (found, _) in zip(cases, outcomes, strict=True)
        if found
    ]
    slowest = max(seconds for found, seconds in outcomes if not found)
    print(*faults, sep="\n")
    print(f"{len(cases) - len(faults)} of {len(cases)} refused, the slowest in {slowest:.1f} s")
    sys.exit(bool(faults))


if __name__ == "__main__":
    main()
