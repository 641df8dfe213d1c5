"""The paper's table of models beside MultiNest and nautilus, and how its cost grows."""

import csv
from collections.abc import Callable
from functools import partial
from typing import Any

import exonest
import numpy as np
import samplers
from common import Run, peer_results, planetshine, print_table, record, test_data
from exonest import TABLE, Curve

PAIR = ["ecc:RBE", "circ:RBE"]
REPEATS = 5


def ours(curve: Curve, *flags: object, threads: int = 1, seed: int = 0) -> Run:
    arguments = ("--period", curve.period, "--seed", seed, *exonest.FLAGS_AND_STAR, *flags)
    return planetshine("compare", curve.path, *arguments, threads=threads)


def median_run(curve: Curve, *flags: object, threads: int = 1) -> Run:
    runs = [ours(curve, *flags, threads=threads, seed=seed) for seed in range(REPEATS)]
    return sorted(runs, key=lambda run: run.wall_seconds)[REPEATS // 2]


def ln_bayes(run: Run) -> dict[str, float]:
    return {model["name"]: model["ln_bayes"] for model in run.result["models"]}


def peer(sampler: Callable[..., dict[str, float]], curve: Curve, model: str) -> dict[str, float]:
    found = sampler(*curve.problem(model))
    return found | {"ln_bayes": found["ln_z"] - curve.ln_z_null()}


def reference() -> dict[tuple[str, float], dict[str, float]]:
    """The converged evidences of an independent implementation, by curve and period."""
    found: dict[tuple[str, float], dict[str, float]] = {}
    with open(test_data() / "reference/ln_bayes.csv") as table:
        for row in csv.DictReader(table):
            curve = found.setdefault((row["curve"], float(row["period_days"])), {})
            curve[row["model"]] = float(row["ln_bayes"])
    return found


def beside_peers(koi: Curve, koi_truth: dict[str, float], paper: Curve) -> None:
    cases = [
        ("KOI-13, 17 models", samplers.multinest, koi, TABLE),
        ("4,187 points, 2 models", samplers.multinest, paper, PAIR),
        ("KOI-13, 2 models", samplers.nautilus, koi, PAIR),
    ]
    jobs: dict[str, Callable[[], Any]] = {
        f"{sampler.__name__} {curve.path.stem} {model}": partial(peer, sampler, curve, model)
        for _, sampler, curve, models in cases
        for model in models
    }
    peers = peer_results(jobs)
    rows = []
    for label, sampler, curve, models in cases:
        chosen = ("--models", ",".join(models))
        truth = koi_truth if curve is koi else ln_bayes(ours(curve, *chosen, "--effort", 100))
        run = median_run(curve, *chosen)
        theirs = [peers[f"{sampler.__name__} {curve.path.stem} {model}"] for model in models]
        seconds = sum(found["seconds"] for found in theirs)
        values = [found["ln_bayes"] for found in theirs], [ln_bayes(run)[name] for name in models]
        errors = np.std(np.array(values) - [truth[name] for name in models], axis=1, mean=0.0)
        ratio = seconds / run.cpu_seconds
        agreement = "ln B off by {1:.2g}, the peer's by {0:.2g}".format(*errors)
        target = {samplers.nautilus: "≥ 2"}.get(sampler, "≥ 100" if curve is koi else "≥ 300")
        more = {"agreement": agreement, "megabytes": [run.peak_megabytes]}
        record(f"EXONEST, {label}", f"× {sampler.__name__}", [ratio], target, **more)
        rows.append([label, sampler.__name__, seconds, run.cpu_seconds, ratio, *map(float, errors)])
    header = ["case", "peer", "peer, s", "ours, s", "ratio", "peer's RMS error", "our RMS error"]
    print_table(header, rows)


def scaling(koi: Curve) -> None:
    one, two = (median_run(koi, threads=threads) for threads in (1, 2))
    gain = one.wall_seconds / two.wall_seconds
    print(f"two threads: {gain:.2f} times as fast as one\n")
    record("EXONEST, KOI-13, 17 models", "× one thread, on two", [gain], "≥ 1.7")
    rows = []
    for points in (4_000, 400_000):
        curve = exonest.simulate(f"scale-{points}", points, 90, 9 * (points / 4000) ** 0.5)
        run = median_run(curve)
        reading = planetshine("prepare", curve.path, "--preset", "placek2014", "--trend", "none")
        rows.append([points, run.cpu_seconds - reading.cpu_seconds, run.peak_megabytes])
    growth, megabytes = [rows[1][1] / rows[0][1]], [rows[1][2]]
    record("EXONEST, 400,000 points", "time over that of 4,000", growth, "≤ 2", megabytes=megabytes)
    print_table(["points, at one total S/N", "CPU s after reading", "peak MB"], rows)


if __name__ == "__main__":
    (name, period), truth = next(iter(reference().items()))
    koi_13 = Curve(test_data() / "reference" / name, period)
    beside_peers(koi_13, truth, exonest.simulate("paper-size", 4187, 121, 29))
    scaling(koi_13)
