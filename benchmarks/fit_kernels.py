"""The transit model and the Gaussian-process likelihood beside their peers, in ns a point.

Usage: benchmarks/run fit_kernels [transit | long | eccentric | process]
"""

import sys
import time
from collections.abc import Callable
from typing import Any

import batman
import celerite2
import exoplanet_core
import numpy as np
from common import WORK, example, print_table, record
from numpy.typing import NDArray
from pytransit import RoadRunnerModel

Array = NDArray[np.float64]
Model = Callable[[Array], Any]

SIZES = (1_000, 10_000, 100_000, 1_000_000)
ROUNDS = 3
# Radius ratio, epoch, period, a/R*, inclination, e, omega, u1, u2 and exposure.
HOT_JUPITER = np.array([0.1, 0.0, 3.0, 8.0, 1.52, 0.0, np.pi / 2, 0.4, 0.25, 0.0])
# Enough to hold the peers' error on half-hour exposures near 10 ppm.
SUBSAMPLES = 11


def calls(centre: Array, points: int, varied: slice | list[int]) -> Array:
    """New parameters for each call, and about as much work at every size."""
    rows = np.tile(centre, (max(2, 300_000 // points), 1))
    rows[:, varied] *= 1 + 1e-4 * np.random.default_rng(0).standard_normal(rows[:, varied].shape)
    return rows


def ours(kind: str, times: Array, values: Array, rows: Array) -> tuple[Array, float]:
    folder = WORK / "fit_kernels"
    folder.mkdir(exist_ok=True)
    for name, array in (("time", times), ("values", values), ("parameters", rows)):
        array.tofile(folder / name)
    seconds = example("fit_kernels", kind, folder, 3 * ROUNDS).result
    return np.fromfile(folder / "result"), 1e9 * seconds / len(rows) / len(times)


def cost(model: Model, rows: Array, points: int) -> float:
    best = np.inf
    for _ in range(ROUNDS):
        start = time.process_time()
        for row in rows:
            model(row)
        best = min(best, time.process_time() - start)
    return float(1e9 * best / len(rows) / points)


def roadrunner(times: Array, exposure: float) -> Model:
    model = RoadRunnerModel("quadratic")
    model.set_data(times, nsamples=SUBSAMPLES if exposure else 1, exptimes=exposure)
    return lambda p: model.evaluate(p[0], p[7:9], p[1], p[2], p[3], p[4], p[5], p[6])


def with_batman(times: Array, exposure: float) -> Model:
    given = batman.TransitParams()
    given.limb_dark = "quadratic"

    def fill(p: Array) -> Any:
        given.rp, given.t0, given.per, given.a, given.ecc = p[0], p[1], p[2], p[3], p[5]
        given.inc, given.w, given.u = np.degrees(p[4]), np.degrees(p[6]), list(p[7:9])
        return given

    factor = SUBSAMPLES if exposure else 1
    # batman's sub-samples span the exposure from end to end, so this puts them at midpoints.
    span = exposure * (1 - 1 / factor)
    model = batman.TransitModel(fill(HOT_JUPITER), times, supersample_factor=factor, exp_time=span)
    return lambda p: model.light_curve(fill(p))


def with_exoplanet_core(times: Array, exposure: float) -> Model:
    factor = SUBSAMPLES if exposure else 1
    fine = (times[:, None] + exposure * ((np.arange(factor) + 0.5) / factor - 0.5)).ravel()

    def model(p: Array) -> Any:
        k, epoch, period, a, inclination, e, omega, u1, u2, _ = p
        anomaly = 2 * np.arctan(np.sqrt((1 - e) / (1 + e)) * np.tan(np.pi / 4 - omega / 2))
        mean = anomaly - e * np.sin(anomaly) + 2 * np.pi * (fine - epoch) / period
        sin, cos = exoplanet_core.kepler(mean, e) if e else (np.sin(mean), np.cos(mean))
        front = sin * np.cos(omega) + cos * np.sin(omega)
        z = a * (1 - e * e) / (1 + e * cos) * np.sqrt(1 - (front * np.sin(inclination)) ** 2)
        near = (front > 0) & (z < 1 + k)
        flux = np.ones_like(fine)
        flux[near] += exoplanet_core.quad_limbdark_light_curve(u1, u2, z[near], k)
        return flux.reshape(-1, factor).mean(axis=1) if exposure else flux

    return model


def transits(e: float, exposure: float) -> None:
    centre = HOT_JUPITER.copy()
    centre[[5, 6, 9]] = e, 0.8, exposure
    rows: list[list[Any]] = []
    for layout, (start, end) in {"27 d": (-1.0, 26.0), "one transit": (-0.1, 0.1)}.items():
        for points in SIZES[:3] if exposure else SIZES:
            times = np.linspace(start, end, points)
            varied = calls(centre, points, [0, 2, 3, 4, 5, 7, 8])
            varied = varied[: max(2, len(varied) // 5)] if exposure else varied
            hidden, own = ours("transit", times, times[:0], varied)
            peers = [
                make(times, exposure) for make in (roadrunner, with_batman, with_exoplanet_core)
            ]
            gaps = [1e6 * float(np.abs(1 - hidden - peer(varied[0])).max()) for peer in peers]
            assert max(gaps[1:]) < (20 if exposure else 0.1), gaps
            costs = [cost(peer, varied, points) for peer in peers]
            rows.append([layout, points, own, *costs, min(costs) / own, *gaps])
    names = ["RoadRunner", "batman", "exoplanet-core"]
    task = f"Transit model, e = {e:g}, exposure {exposure * 1440:.0f} min"
    gap = f"{max(row[-1] for row in rows):.1g} ppm"
    record(task, "× the fastest of three", [row[6] for row in rows], "≥ 5", agreement=gap)
    print(task)
    print_table(
        ["times", "points", "ours", *names, "ratio", *(f"{n} gap, ppm" for n in names)], rows
    )


def with_celerite2(kind: str, times: Array, values: Array) -> Model:
    terms = celerite2.terms
    kernels = {
        "oscillator": lambda p: terms.SHOTerm(sigma=p[1], rho=p[2], Q=p[3]),
        "matern": lambda p: terms.Matern32Term(sigma=p[1], rho=p[2], eps=1e-4),
        "rotation": lambda p: terms.RotationTerm(sigma=p[1], period=p[2], Q0=p[3], dQ=p[4], f=p[5]),
    }

    def model(p: Array) -> Any:
        process = celerite2.GaussianProcess(kernels[kind](p))
        process.compute(times, yerr=p[0], check_sorted=False)
        return process.log_likelihood(values)

    return model


def processes() -> None:
    rows: list[list[Any]] = []
    random = np.random.default_rng(1)
    for kind in ("oscillator", "matern", "rotation"):
        for points in SIZES:
            times = np.cumsum(random.uniform(0.001, 0.002, points))
            values = random.standard_normal(points)
            varied = calls(np.array([1.0, 2.0, 0.7, 0.9, 2.0, 0.5, 0, 0, 0, 0]), points, slice(6))
            (found,), own = ours(kind, times, values, varied)
            peer = with_celerite2(kind, times, values)
            gap = abs(float(peer(varied[0]) - found))
            assert gap < 1e-6 * points, gap
            theirs = cost(peer, varied, points)
            rows.append([kind, points, own, theirs, theirs / own, gap])
    gaps = f"{max(row[-1] / row[1] for row in rows):.0e} in ln L a point"
    record("Gaussian process", "× celerite2", [row[4] for row in rows], "≥ 2", agreement=gaps)
    print_table(["kernel", "points", "ours", "celerite2", "ratio", "gap in ln L"], rows)


if __name__ == "__main__":
    parts: dict[str, Callable[[], None]] = {
        "transit": lambda: transits(0.0, 0.0),
        "eccentric": lambda: transits(0.3, 0.0),
        "long": lambda: transits(0.0, 30 / 1440),
        "process": processes,
    }
    for part in sys.argv[1:] or parts:
        parts[part]()
