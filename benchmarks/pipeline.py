"""`run` from file to report: its verdicts, its cost, and whether its results fit the schema.

Arguments choose cases by name. Each case's report stays in `benchmarks/.work/pipeline`.
"""

import json
import sys
from concurrent.futures import ThreadPoolExecutor

import jsonschema
from common import ROOT, WORK, planetshine, print_table, record, test_data

KOI_13 = "--band kepler --star-mass 1.72 --star-radius 1.71 --teff 7650 --dilution 0.46"
WASP_18 = "--band tess --star-mass 1.295 --star-radius 1.255 --teff 6400 --flux-column flux_raw"
# Each star's files, its flags and the periods of its planets.
STARS: dict[str, tuple[str, str, list[float]]] = {
    "WASP-19": ("wasp-19/*.fits", "", [0.78884]),
    "WASP-4": ("wasp-4/*.fits", "", [1.338231]),
    "HAT-P-7": ("hat-p-7/*.fits", "", [2.2047354]),
    "Kepler-10": ("kepler-10/*.fits", "", [0.837491, 45.294]),
    "KOI-13": ("koi-13/*.csv", KOI_13, [1.7635875]),
    "WASP-18": ("wasp-18/*multisector.csv", WASP_18, [0.9414524]),
    "GJ-1243": ("rotator-gj1243/*.fits", "", []),
    "Kepler-11": ("kepler-11/*.gz", "", [10.3039, 13.0241, 22.6845, 31.9996, 46.6888, 118.3807]),
}
CASES = ["demo", *STARS, "million"]
TARGETS = {"demo": 15, "WASP-19": 60, "Kepler-11": 600}
FOLDER = WORK / "pipeline"


def arguments(case: str) -> tuple[list[object], list[float]]:
    """The command of a case, and the periods that it should find."""
    if case == "demo":
        return ["demo"], [1.7623]
    if case == "million":
        planet = "--period 7.3 --fix radius_ratio=0.03 --fix noise_ppm=1000 --model circ:none"
        grid = "--span 347.3 --cadence 0.5 --overwrite --out"
        planetshine("simulate", *planet.split(), *grid.split(), FOLDER / "simulated")
        return ["run", FOLDER / "simulated" / "lightcurve.csv"], [7.3]
    pattern, flags, periods = STARS[case]
    return ["run", *sorted((test_data() / "data").glob(pattern)), *flags.split()], periods


def row(case: str) -> list[object]:
    """Run one case on one thread."""
    command, periods = arguments(case)
    run = planetshine(*command, "--out", FOLDER / case, "--overwrite")
    jsonschema.validate(run.result, json.loads((ROOT / "docs/result.schema.json").read_text()))
    signals = run.result["candidates"]
    claimed = [s["period_days"] or 0 for s in signals if s["verdict"] in ("planet", "candidate")]
    found = sum(any(abs(own / period - 1) < 1e-3 for own in claimed) for period in periods)
    cells = [
        case,
        run.result["prepare"]["points"],
        run.result["verdict"],
        f"{found} of {len(periods)}",
        len(claimed) - found,
        run.cpu_seconds,
        run.peak_megabytes,
        (FOLDER / case / "report.html").stat().st_size / 1e6,
    ]
    if case in TARGETS:
        more = {"agreement": f"{found} of {len(periods)} found", "megabytes": [run.peak_megabytes]}
        record(f"Whole run, {case}", "CPU s", [run.cpu_seconds], f"≤ {TARGETS[case]}", **more)
    print(cells, file=sys.stderr)
    return cells


if __name__ == "__main__":
    with ThreadPoolExecutor(2) as pool:
        rows = list(pool.map(row, sys.argv[1:] or CASES))
    header = ["Case", "Points", "Verdict", "Planets found", "False", "CPU s", "MB", "Report MB"]
    print_table(header, rows)
