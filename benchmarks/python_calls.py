"""What Python adds: the same calls from Python and from Rust, and a plug-in beside its original."""

import runpy
import time
from collections.abc import Callable
from functools import partial
from typing import Any

import batman
import numpy as np
from common import ROOT, example, planetshine, print_table, record, test_data

import planetshine as ps

PLANET = {
    "period_days": 3.1,
    "epoch": 0.05,
    "radius_ratio": 0.1,
    "a_over_rstar": 9.0,
    "impact": 0.3,
    "q1": 0.36,
    "q2": 0.3,
}
KOI_13: dict[str, Any] = {
    "period": 1.7635875,
    "fix": "period_days",
    "band": "kepler",
    "star_mass": 2.05,
    "star_radius": 2.55,
    "teff": 8500,
    "mask": [(1.7635875, 120.56587, 4), (1.7635875, 121.44766, 4)],
}


def least_seconds(call: Callable[[], object], calls: int, rounds: int = 7) -> float:
    def one_round() -> float:
        start = time.process_time()
        for _ in range(calls):
            call()
        return (time.process_time() - start) / calls

    return min(one_round() for _ in range(rounds))


def python_call(kind: str, points: int) -> Callable[[], Any]:
    """The call that the Rust example `python_calls` makes."""
    rows = np.arange(points, dtype=float)
    times, flux = rows / 720, 1 + 1e-3 * np.sin(rows**2)
    if kind == "flux":
        return partial(ps.Model(times, exposure=120).flux, **PLANET)
    if kind == "ln_likelihood":
        return partial(ps.Model((times, flux), exposure=120).ln_likelihood, **PLANET)
    return lambda: ps.flatten(times, flux, threads=1)[1]


def batman_seconds(points: int, calls: int) -> float:
    """The same transit, but at instants, which spares batman the exposure."""
    own = batman.TransitParams()
    own.per, own.t0, own.rp, own.a, own.ecc, own.w = 3.1, 0.05, 0.1, 9.0, 0.0, 90.0
    own.inc, own.limb_dark, own.u = np.degrees(np.arccos(0.3 / 9)), "quadratic", [0.36, 0.24]
    model = batman.TransitModel(own, np.arange(points) / 720)

    def call() -> None:
        # A sampler moves the orbit at each step, so its separations cannot be reused.
        own.t0 += 1e-12
        model.light_curve(own)

    return least_seconds(call, calls, 3)


def kernels() -> None:
    rows: list[list[Any]] = []
    cases = [
        (kind, *size)
        for kind in ("flux", "ln_likelihood")
        for size in ((100, 2000), (20_000, 200), (1_000_000, 10))
    ]
    for kind, points, calls in [*cases, ("flatten", 1_000_000, 1)]:
        call, rust, python = python_call(kind, points), np.inf, np.inf
        # The two take turns, so that a busy machine slows both alike.
        for _ in range(1 if kind == "flatten" else 5):
            seconds, expected = example("python_calls", kind, points, calls).result
            rust, python = min(rust, seconds), min(python, least_seconds(call, calls))
        np.testing.assert_allclose(np.sum(call()), expected, rtol=1e-9)
        peer = 1e6 * batman_seconds(points, calls) if kind == "flux" else ""
        rows.append([kind, points, 1e6 * rust, 1e6 * python, python / rust, peer])
    large = [row[4] for row in rows if row[1] == 1_000_000]
    added = [row[3] - row[2] for row in rows if row[1] == 100]
    record("Python, 10⁶ points", "time over Rust's", large, "≤ 1.1", agreement="10⁻⁹")
    record("Python, 100 points", "µs more than Rust", added, "≤ 10", agreement="10⁻⁹")
    print_table(["call", "points", "Rust, µs", "Python, µs", "ratio", "batman, µs"], rows)


def commands() -> None:
    rows = []
    large = sorted((test_data() / "data" / "kepler-11").glob("*.gz"))
    sector = next((test_data() / "data" / "wasp-19").glob("*.fits"))
    for name, files, keywords in [
        ("prepare", large, {}),
        ("search", [sector], {"null_trials": 12}),
    ]:
        flags = [f"--{key.replace('_', '-')}={value}" for key, value in keywords.items()]
        rust = min(planetshine(name, *files, *flags).cpu_seconds for _ in range(3))
        python = least_seconds(partial(getattr(ps, name), files, threads=1, **keywords), 1, 3)
        rows.append([name, files[0].parent.name, rust, python, python / rust])
    print_table(["command", "star", "command, CPU s", "Python, CPU s", "ratio"], rows)


def plugin() -> None:
    doppler = runpy.run_path(str(ROOT / "examples" / "doppler.py"))["Doppler"]
    file = next((test_data() / "data" / "koi-13").glob("*.csv"))
    rows = []
    for red_noise in False, True:
        for orbit in "circ", "ecc":
            row: list[Any] = [f"{orbit}:RBE", "red" if red_noise else "white"]
            seconds = []
            for name in f"{orbit}:RBE", f"{orbit}:RE+doppler":
                start = time.process_time()
                result = ps.compare(
                    file, models=name, effects=doppler, red_noise=red_noise, threads=1, **KOI_13
                )
                seconds.append(time.process_time() - start)
                row.append(
                    f"{result.model(name).ln_bayes:.3f} ± {result.model(name).ln_bayes_err:.3f}"
                )
            rows.append([*row, *seconds, seconds[1] / seconds[0]])
    record("Python plug-in", "time over the built-in's", [row[-1] for row in rows], "≤ 10")
    header = ["model", "noise", "ln B", "with the copy", "CPU s", "with the copy", "ratio"]
    print_table(header, rows)


if __name__ == "__main__":
    kernels()
    commands()
    plugin()
