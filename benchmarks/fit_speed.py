"""Whole fits: fit_speed.py [stars | emcee].

`stars` times the default fit of real planets. `emcee` compares effective samples per CPU second of
the worst parameter. There both sides fit one model with the same priors to the same points, those
near the transits, under the files' errors. Our time is the whole process. emcee's is its sampling
alone: it starts on draws from the posterior, and pays for no reading, compiling or burn-in.
"""

import shutil
import sys
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import emcee
import numpy as np
import pandas as pd
from common import WORK, peer_results, planetshine, print_table, record, test_data
from numpy.typing import NDArray
from pytransit import RoadRunnerModel

Array = NDArray[np.float64]


def star(mass: float, radius: float, teff: float, band: str) -> str:
    return f"--star-mass {mass} --star-radius {radius} --teff {teff} --band {band}"


STARS = {
    "hat-p-7/*": "--period 2.205 " + star(1.59, 2.02, 6310, "kepler"),
    "wasp-121/*": "--period 1.275 " + star(1.35, 1.46, 6460, "tess"),
    "wasp-18/*.fits": "--period 0.9415 " + star(1.295, 1.255, 6400, "tess"),
    "koi-13/*": "--period 1.764 --dilution 0.46 " + star(1.72, 1.71, 7650, "kepler"),
    "pi-men/*": "--period 6.268",
    "wasp-19/*": "--period 0.7888",
    "wasp-4/*": "--period 1.338",
    "kepler-10/*": "--period 0.8375",
    "toi-540/*": "--period 1.239",
    "k2-3/*.fits": "--period 10.05 --period 24.65 --period 44.56",
    "kepler-11/*": "--period 13.02",
}
# The files, and emcee's steps.
CONTESTS = {"hat-p-7/*": 4000, "wasp-19/*": 6000}
PLAIN = ("--model", "circ:none", "--occultation=false", "--noise", "white", "--fix", "jitter_ppm=0")
SHAPE = ["period_days", "epoch", "radius_ratio", "a_over_rstar", "impact", "q1", "q2"]


def fit(pattern: str, *flags: object) -> Any:
    files = sorted((test_data() / "data").glob(pattern))
    return planetshine("fit", *files, *STARS[pattern].split(), *flags)


def stars() -> None:
    rows = []
    for pattern in STARS:
        run = fit(pattern)
        found = run.result
        size = [found["points"], len(found["priors"]), found["models"][0], found["noise"]]
        cost = [run.cpu_seconds, round(run.peak_megabytes)]
        rows.append([pattern.split("/")[0], *size, found["converged"], *cost])
    header = ["star", "points", "parameters", "model", "noise", "converged", "CPU s", "MB"]
    print_table(header, rows)


class Posterior:
    """A circular transit by RoadRunner, with a baseline for each segment."""

    def __init__(self, folder: Path, zero: float) -> None:
        table = pd.read_csv(folder / "model.csv")
        self.time = table["time"].to_numpy() - zero
        self.flux, self.weight = table["flux"].to_numpy(), table["error"].to_numpy() ** -2
        edges = np.flatnonzero(np.diff(table["segment"], prepend=0, append=0))
        self.segments = [slice(a, b) for a, b in zip(edges, edges[1:], strict=False)]
        self.model = RoadRunnerModel("quadratic")
        self.model.set_data(self.time)

    def __call__(self, point: Array) -> float:
        period, epoch, k, a, impact, q1, q2 = point[:7]
        if not (0 < impact < 1 + k < a and k > 0 and 0 < q1 < 1 and 0 < q2 < 1):
            return -np.inf
        limb = np.sqrt(q1) * np.array([2 * q2, 1 - 2 * q2])
        model = self.model.evaluate(k, limb, epoch, period, a, np.arccos(impact / a))
        total = -np.log(k * a * (1 + k))
        for own, baseline in zip(self.segments, 1e-6 * point[7:], strict=True):
            residuals = self.flux[own] - (1 + baseline) * model[own]
            total -= 0.5 * residuals @ (residuals * self.weight[own])
        return float(total)


def with_emcee(folder: Path, steps: int) -> Any:
    draws = pd.read_csv(folder / "samples.csv")
    zero = draws["epoch"].median()
    draws["epoch"] -= zero
    posterior = Posterior(folder, zero)
    count = len(posterior.segments)
    numbers = [f"_{i + 1}" for i in range(count)] if count > 1 else [""]
    names = SHAPE + [f"baseline_ppm{number}" for number in numbers]
    start = draws[names].drop_duplicates("impact").sample(32, random_state=0).to_numpy()
    posterior(start[0])
    np.random.seed(0)
    # Differential evolution suits correlated parameters better than the default stretch move.
    moves = [(emcee.moves.DEMove(), 0.8), (emcee.moves.DESnookerMove(), 0.2)]
    sampler = emcee.EnsembleSampler(*start.shape, posterior, moves=moves)
    began = time.process_time()
    sampler.run_mcmc(start, steps, skip_initial_state_check=True)
    seconds = time.process_time() - began
    chain = sampler.get_chain(flat=True)
    longest = float(sampler.get_autocorr_time(tol=0).max())
    return {
        "rate": len(chain) / longest / seconds,
        "lengths": steps / longest,
        "gap": float((abs(np.median(chain, 0) - draws[names].median()) / draws[names].std()).max()),
        "widths": [float(f(chain.std(0) / draws[names].std())) for f in (np.min, np.max)],
    }


def against_emcee() -> None:
    jobs: dict[str, Callable[[], Any]] = {}
    ours = []
    for pattern, steps in CONTESTS.items():
        name, best = pattern.split("/")[0], fit(pattern, *PLAIN, "--ess", 100).result["best"]
        period = best["period_days"]
        far = f"{period},{best['epoch'] + period / 2},{24 * period - 3 * best['duration_hours']}"
        same, folder = (*PLAIN, "--mask", far), WORK / "fit_speed" / name
        shutil.rmtree(folder, ignore_errors=True)
        fit(pattern, *same, "--out", folder)
        runs = [fit(pattern, *same, "--seed", seed) for seed in range(3)]
        ours.append(sum(r.result["ess_min"] for r in runs) / sum(r.cpu_seconds for r in runs))
        jobs[f"emcee {name}"] = partial(with_emcee, folder, steps)
    rows = []
    for own, (name, peer) in zip(ours, peer_results(jobs).items(), strict=True):
        rates = [own, peer["rate"], own / peer["rate"]]
        task, gap = f"Whole fit, {name.removeprefix('emcee ')}", f"{peer['gap']:.2f}σ"
        record(task, "× emcee's effective samples", rates[2:], "≥ 20", agreement=gap)
        rows.append(
            [name.removeprefix("emcee "), *rates, peer["lengths"], peer["gap"], *peer["widths"]]
        )
    agreement = ["largest gap, sd", "least ratio of widths", "greatest"]
    print_table(["fit", "ours", "emcee", "ratio", "emcee's steps over tau", *agreement], rows)


if __name__ == "__main__":
    parts = {"stars": stars, "emcee": against_emcee}
    for part in sys.argv[1:] or parts:
        parts[part]()
