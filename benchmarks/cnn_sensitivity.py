"""Recovery of transits in beta Pictoris by both networks and by the transit search.

`depths`: the depth of 50% recovery at one false alarm in a hundred searches, on two seasons that
no network was trained on, from 1 to 2 d. It needs the P12 weights that `cnn_training` makes.
`defaults`: a 3 mmag transit in the third season, searched for with no flag but the unit.
"""

import sys
import tempfile
from functools import cache, partial
from pathlib import Path
from typing import Any

import batman
import numpy as np
from cnn_training import BETA_PIC, WEIGHTS
from common import Run, peer_results, planetshine, print_table
from numpy.typing import NDArray
from scipy.optimize import minimize
from scipy.special import log_expit

Array = NDArray[np.float64]
NULLS, INJECTIONS = 100, 60
CASES_PER_JOB = 10
HOURS = 2.6
DEPTHS_MMAG = (1.0, 25.0)
BLOCK_DAYS = 1.7
QUICK = ["--period", "1:2", "--max-signals", "1", "--null-trials", "0", "--no-singles"]
PAPER = ["--method", "cnn", "--preset", "yeh2020", "--weights", str(WEIGHTS)]
METHODS = {
    "transit search": ["--method", "transit"],
    "default network": ["--method", "cnn"],
    "paper's network": PAPER,
}


@cache
def season(file: Path) -> Array:
    return np.loadtxt(file, unpack=True)


def shuffled(file: Path, random: np.random.Generator) -> tuple[Array, Array]:
    """The season with its blocks of time in another order, which leaves no period in it."""
    time, mmag = season(file)
    present, block = np.unique((time - time[0]) // BLOCK_DAYS, return_inverse=True)
    moved = time + BLOCK_DAYS * (random.permutation(present) - present)[block]
    order = np.argsort(moved)
    return moved[order], mmag[order]


def transit(time: Array, period: float, random: np.random.Generator) -> Array:
    """A limb-darkened transit of unit depth, at a random phase."""
    orbit = batman.TransitParams()
    orbit.t0, orbit.per, orbit.rp = time[0] + period * random.random(), period, 0.08
    orbit.a = (1 + orbit.rp) / np.sin(np.pi * HOURS / 24 / period)
    orbit.inc, orbit.ecc, orbit.w = 90.0, 0.0, 90.0
    orbit.limb_dark, orbit.u = "quadratic", [0.5, 0.2]
    hidden = 1 - batman.TransitModel(orbit, time).light_curve(orbit)
    return hidden / hidden.max()


def searched(time: Array, mmag: Array, methods: list[list[str]]) -> list[Run]:
    with tempfile.NamedTemporaryFile("w", suffix=".dat") as file:
        file.write("".join(map("{:.6f} {:.2f}\n".format, time.tolist(), mmag.tolist())))
        file.flush()
        return [planetshine("search", file.name, "--flux-unit", "mmag", *x) for x in methods]


def score(result: Any, period: float | None) -> float:
    """The best score at `period`, within the paper's step, or with none at any period."""
    rows = result.get("detections", [])
    found = [(m / 1440, x["score"]) for x in rows for ms in x["models"].values() for m in ms]
    if result["settings"]["preset"] is None:
        found = [(x["period_days"], x["score"]) for x in result["candidates"]]
    return max((s for p, s in found if period is None or abs(p - period) < 3 / 1440), default=-99)


def cases(file: Path, first: int) -> list[list[float]]:
    """The depth, each method's score, and the best peak's S/N. The first cases have no transit."""
    rows = []
    for index in range(first, first + CASES_PER_JOB):
        random = np.random.default_rng([BETA_PIC.index(file), index])
        (time, mmag), period, depth = shuffled(file, random), None, 0.0
        if index >= NULLS:
            period = random.uniform(1, 2)
            depth = float(np.geomspace(*DEPTHS_MMAG, INJECTIONS)[index - NULLS])
            mmag = mmag + depth * transit(time, period, random)
        runs = searched(time, mmag, [QUICK + flags for flags in METHODS.values()])
        snr = runs[0].result["candidates"][0]["snr"]
        rows.append([depth, *(score(run.result, period) for run in runs), snr])
    return rows


def half_depth(depths: Array, found: NDArray[np.bool_]) -> float:
    """Where a logistic curve in log depth passes one half."""
    sign = np.where(found, 1, -1)
    fit = minimize(lambda x: -log_expit(sign * x[1] * (np.log(depths) - x[0])).sum(), [1.5, 3])
    return float(np.exp(fit.x[0]))


def depths() -> None:
    rows = []
    for file in BETA_PIC[1:]:
        starts = range(0, NULLS + INJECTIONS, CASES_PER_JOB)
        jobs = {f"cnn {file.stem} {k}": partial(cases, file, k) for k in starts}
        table = np.concatenate(list(peer_results(dict(jobs)).values()))
        # Well above the noise, the best peak is the transit.
        clear = table[(table[:, 0] > 4) & (table[:, 0] < 8)]
        snr_per_mmag = float(np.median(clear[:, -1] / clear[:, 0]))
        print(
            f"{file.stem}: noise alone peaks at a median S/N of {np.median(table[:NULLS, -1]):.1f}"
        )
        for column, name in enumerate(METHODS, start=1):
            threshold = np.sort(table[:NULLS, column])[-1 - NULLS // 100]
            found = table[NULLS:, column] > threshold
            half = half_depth(table[NULLS:, 0], found)
            rows.append([file.stem, name, float(threshold), int(found.sum()), half])
            rows[-1].append(half * snr_per_mmag)
    print_table(["season", "method", "threshold", "recovered", "50% depth, mmag", "its S/N"], rows)


def by_default(index: int) -> list[object]:
    random = np.random.default_rng(index)
    period, (time, mmag) = 1 + 0.4 * (index + random.random()), season(BETA_PIC[0])
    (run,) = searched(time, mmag + 3 * transit(time, period, random), [["--method", "cnn"]])
    best = run.result["candidates"][0]
    shown = [best["snr"], best["false_alarm"], best["cnn_score"], best["disposition"]]
    return [f"{period:.4f}", f"{best['period_days']:.4f}", *shown, run.cpu_seconds]


def defaults() -> None:
    rows = peer_results({f"cnn default {k}": partial(by_default, k) for k in range(10)}).values()
    print_table(["period", "found", "S/N", "false alarm", "score", "disposition", "CPU s"], rows)


if __name__ == "__main__":
    for step in (defaults, depths):
        if step.__name__ in sys.argv or len(sys.argv) == 1:
            step()
