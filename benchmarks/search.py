"""The transit search beside GERBLS, Transit Least Squares and astropy's box search, on one thread.

Ours is the whole command, from reading the files to a vetted signal. A peer's is its search call
alone, on a curve that wotan has already flattened. The two slow peers' times on four years are
kept on disk, and `--slow-peer NAME` measures one of them and stops.
"""

import argparse
import json
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import gerbls
import numpy as np
from astropy.timeseries import BoxLeastSquares
from common import WORK, example, planetshine, print_table, record, test_data
from search_curves import Array, read_fits
from transitleastsquares import period_grid, transitleastsquares
from wotan import flatten

# The best period, and the number of periods tried.
Found = tuple[float, int]

REPEATS = 7


@dataclass
class Case:
    name: str
    files: list[Path]
    periods: tuple[float, float]
    durations_days: list[float]
    planets_days: list[float]

    def flat(self) -> tuple[Array, Array]:
        times, fluxes = [], []
        for file in self.files:
            t, f = read_fits(file)
            times.append(t)
            fluxes.append(flatten(t, f, method="biweight", window_length=0.75))
        t, f = np.concatenate(times), np.concatenate(fluxes)
        return t[np.isfinite(f)], f[np.isfinite(f)]

    def first_signal(self) -> list[object]:
        return ["--period", "{}:{}".format(*self.periods), "--max-signals", 1, "--null-trials", 0]

    def check(self, who: str, period: float) -> None:
        if not any(abs(period / known - 1) < 2e-3 for known in self.planets_days):
            raise SystemExit(f"{who} finds {period} d in {self.name}, which is no known planet")


def run_gerbls(case: Case, t: Array, f: Array) -> Found:
    # Its own default samples at the cadence; ten minutes, our own nodes, makes it much faster.
    sampling = max(float(np.median(np.diff(t))), 10 / 1440)
    data, search = gerbls.pyDataContainer(), gerbls.pyFastBLS()
    data.store(t, f, np.full_like(f, f.std()), convert_to_flux=False)
    durations = {"duration_mode": "constant", "durations": case.durations_days}
    search.setup(data, *case.periods, t_samp=sampling, downsample=True, **durations)
    search.run(verbose=False)
    found = gerbls.pyBLSAnalyzer(search)
    return found.P[np.argmax(found.dchi2)], found.P.size


def run_tls(case: Case, t: Array, f: Array) -> Found:
    lo, hi = case.periods
    search = transitleastsquares(t, f, verbose=False)
    found = search.power(
        period_min=lo, period_max=hi, use_threads=1, show_progress_bar=False, verbose=False
    )
    return found.period, found.periods.size


def run_astropy(case: Case, t: Array, f: Array) -> Found:
    # On the grid of Transit Least Squares; astropy's own would be hundreds of times longer.
    periods = np.sort(period_grid(1, 1, np.ptp(t), *case.periods))
    found = BoxLeastSquares(t, f).power(periods, case.durations_days, oversample=3)
    return periods[np.argmax(found.power)], periods.size


PEERS: dict[str, Callable[[Case, Array, Array], Found]] = {
    "GERBLS": run_gerbls,
    "TLS": run_tls,
    "astropy": run_astropy,
}


def time_peer(name: str, case: Case) -> tuple[float, int]:
    """A peer's least CPU time, and the size of its grid."""
    slow = name != "GERBLS" and len(case.files) > 1
    saved = WORK / f"search_{name}_four_years.json"
    if slow and saved.exists():
        seconds, periods = json.loads(saved.read_text())
        return seconds, periods
    t, f = case.flat()
    if name == "TLS":
        # Compilation is not timed.
        run_tls(Case("", [], (0.5, 2.0), [], []), t[t < t[0] + 10], f[t < t[0] + 10])
    times = []
    for _ in range(REPEATS if name == "GERBLS" else 1):
        start = time.process_time()
        period, periods = PEERS[name](case, t, f)
        times.append(time.process_time() - start)
    if slow:
        saved.write_text(json.dumps([min(times), periods]))
    case.check(name, period)
    return min(times), periods


def compare(case: Case) -> None:
    flags = case.first_signal()
    runs = [planetshine("search", *case.files, *flags) for _ in range(REPEATS)]
    result = runs[0].result
    case.check("planetshine", result["candidates"][0]["period_days"])
    whole = min(run.cpu_seconds for run in runs)
    alone = example("search_speed", "{}:{}".format(*case.periods), *case.files).result["seconds"]
    periods = result["searched"]["trial_periods"]
    rows: list[list[object]] = [
        ["planetshine, whole command", periods, whole, "", ""],
        ["planetshine, search and vetting", periods, alone, "", ""],
    ]
    for name in PEERS:
        seconds, periods = time_peer(name, case)
        rows.append([name, periods, seconds, seconds / whole, seconds / alone])
        # On one sector, starting a process and reading the file are not counted.
        is_long = len(case.files) > 1
        ratio = seconds / (whole if is_long else alone)
        target = "≥ 100" if is_long and name == "TLS" else "≥ 2"
        more = {"agreement": "a known planet", "megabytes": [runs[0].peak_megabytes]}
        record(f"Transit search, {case.name}", f"× {name}", [ratio], target, **more)
    print_table([case.name, "Folds", "CPU s", "÷ whole command", "÷ search"], rows)


def threads(case: Case, first_only: bool) -> None:
    """One thread against two, for the first signal and for the default search."""
    first = case.first_signal()
    rows = []
    searches = [("first signal", first, REPEATS), ("default", [], 1)]
    for label, flags, repeats in searches[: 1 if first_only else 2]:
        one, two = (
            min(
                (planetshine("search", *case.files, *flags, threads=n) for _ in range(repeats)),
                key=lambda run: run.wall_seconds,
            )
            for n in (1, 2)
        )
        if one.result != two.result:
            raise SystemExit("the number of threads changed the result")
        speed_up = one.wall_seconds / two.wall_seconds
        task, megabytes = f"Transit search, {case.name}, {label}", [two.peak_megabytes]
        record(task, "× one thread, on two", [speed_up], "≥ 1.7", agreement="identical")
        if not flags:
            record(task, "CPU s", [one.cpu_seconds], "≤ 60", megabytes=megabytes)
        rows.append([label, one.cpu_seconds, speed_up, one.peak_megabytes, two.peak_megabytes])
    print_table([case.name, "CPU s", "Two threads, ×", "MB", "MB, two threads"], rows)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--slow-peer", choices=["TLS", "astropy"])
    parser.add_argument("--only", choices=["peers", "threads"])
    parser.add_argument("--first-only", action="store_true", help="skip the default search")
    arguments = parser.parse_args()
    data = test_data() / "data"
    kepler = Case(
        "Kepler-11, four years",
        sorted((data / "kepler-11").glob("*.gz")),
        (0.5, 100.0),
        [0.04, 0.08, 0.12, 0.18, 0.27, 0.4],
        [10.3039, 13.0241, 22.6845, 31.9996, 46.6888],
    )
    sector = sorted((data / "wasp-4").glob("*.fits"))
    tess = Case(
        "WASP-4, one sector", sector, (0.5, 13.0), [0.02, 0.04, 0.06, 0.09, 0.13, 0.2], [1.338231]
    )
    if arguments.slow_peer:
        print(time_peer(arguments.slow_peer, kepler))
        return
    if arguments.only != "threads":
        compare(kepler)
        compare(tess)
    if arguments.only != "peers":
        threads(kepler, arguments.first_only)


if __name__ == "__main__":
    main()
