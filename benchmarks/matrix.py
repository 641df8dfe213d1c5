"""Every command on simulated stars of each size and kind: matrix.py [--python] [STAR...].

It gives CPU seconds and peak megabytes on one thread, through the command line or through Python.
A cell that is marked ! gave no answer or a wrong one.
"""

import sys
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

from common import WORK, Run, measure, peer_results, planetshine, print_table, record

STAR = {"star_mass": 1.1, "star_radius": 1.2, "teff": 6000, "band": "kepler"}
RED = "gp_sigma_ppm=60 gp_timescale_days=0.3"
SIX = [4.137, 7.391, 12.83, 21.07, 37.71, 68.29]


@dataclass
class Case:
    days: float
    minutes: float
    periods: list[float]
    values: str


CASES = {
    "500 points": Case(10.4, 30, [2.317], "radius_ratio=0.07 noise_ppm=300"),
    "sector, faint": Case(27, 2, [3.711], f"radius_ratio=0.017 mass_mjup=0.02 noise_ppm=700 {RED}"),
    "sector, very strong": Case(27, 2, [1.213], "radius_ratio=0.14 mass_mjup=10 noise_ppm=50"),
    "sector, e = 0.8": Case(
        27, 2, [5.873], "radius_ratio=0.1 eccentricity=0.8 omega_deg=40 mass_mjup=8 noise_ppm=200"
    ),
    "sector, no transit": Case(27, 2, [1.113], "inclination_deg=55 mass_mjup=10 noise_ppm=150"),
    "four years": Case(
        1460, 29.4, [9.137], f"radius_ratio=0.02 mass_mjup=0.02 noise_ppm=150 {RED}"
    ),
    "four years, six planets": Case(
        1460, 29.4, SIX, f"radius_ratio=0.022 mass_mjup=0.02 noise_ppm=150 {RED}"
    ),
    "2 million points": Case(1389, 1, [6.419], f"radius_ratio=0.03 noise_ppm=600 {RED}"),
}
COMMANDS = ["simulate", "prepare", "search", "fit", "compare", "run", "report"]
# Importing the package is counted, as starting the command is.
CALL = """
import ast, json, sys
import planetshine as ps
name, files, keywords = sys.argv[1], sys.argv[3:], ast.literal_eval(sys.argv[2])
print(json.dumps(getattr(ps, name)(*files, threads=1, **keywords).to_dict()))
"""


def call(python: bool, name: str, files: list[Path], **keywords: Any) -> Run:
    if python:
        return measure(Path(sys.executable), "-c", CALL, name, repr(keywords), *files)
    flags = [
        f"--{key.replace('_', '-')}" + ("" if value is True else f"={value}")
        for key, values in keywords.items()
        for value in (values if isinstance(values, list) else [values])
    ]
    return planetshine(name, *files, *flags)


def is_right(name: str, result: Any, case: Case) -> bool:
    if name in ("search", "run"):
        signals = [x for x in result["candidates"] if x["disposition"] == "candidate"]
        found = [signal["period_days"] or 0 for signal in signals]
        return len(found) == len(case.periods) and all(
            any(abs(own / period - 1) < 3e-3 for own in found) for period in case.periods
        )
    if name == "fit":
        return bool(result["converged"] != ("inclination" in case.values))
    return name != "compare" or bool(result["converged"] and result["companion_probability"] > 0.9)


def row(label: str, python: bool) -> list[list[Any]]:
    case, folder = CASES[label], WORK / "matrix" / f"{list(CASES).index(label)}-{python}"
    curve, rough = [folder / "simulated" / "lightcurve.csv"], [round(p, 3) for p in case.periods]
    grid = {"span": case.days, "cadence": case.minutes, "fix": case.values.split()}
    jobs: dict[str, tuple[list[Path], dict[str, Any]]] = {
        "simulate": ([], STAR | grid | {"period": case.periods, "out": str(curve[0].parent)}),
        "prepare": (curve, {}),
        "search": (curve, STAR),
        "fit": (curve, STAR | {"period": rough}),
        "compare": (curve, STAR | {"period": rough[0]}),
        "run": (curve, STAR | {"out": str(folder / "run")}),
        "report": ([folder / "run"], {}),
    }
    cells = []
    for name, (files, keywords) in jobs.items():
        run = call(
            python, name, files, **keywords, **({"overwrite": True} if "out" in keywords else {})
        )
        cells.append([run.cpu_seconds, run.peak_megabytes, is_right(name, run.result, case)])
        print(label, name, cells[-1], file=sys.stderr, flush=True)
    return cells


if __name__ == "__main__":
    through_python = "--python" in sys.argv
    labels = [name for name in sys.argv[1:] if name in CASES] or list(CASES)
    done = peer_results(
        {f"matrix {name} {through_python}": partial(row, name, through_python) for name in labels}
    )
    table = dict(zip(labels, done.values(), strict=True))
    text = "{:.2g} ({:.0f}){}"
    print_table(
        ["CPU s (MB)", *(f"`{name}`" for name in COMMANDS)],
        [
            [name, *(text.format(s, mb, "" if ok else " !") for s, mb, ok in cells)]
            for name, cells in table.items()
        ],
    )
    if "2 million points" in table:
        megabytes = table["2 million points"][COMMANDS.index("fit")][1]
        record("Whole fit, 2 million points", "peak MB a million", [megabytes / 2], "≤ 500")
