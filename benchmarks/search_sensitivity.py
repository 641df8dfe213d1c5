"""Recovery near the detection limit, beside wotan and Transit Least Squares on the same curves.

Every curve is 27 days at 30 minutes, and both sides search 1 to 9 days around a Sun. Each side's
threshold is the 99th percentile of its own statistic on curves with no planet. The peer's results
are kept on disk; `--seconds N` stops after that long, and a later run goes on from there.
"""

import argparse
import hashlib
import json
import sys
import time
import warnings
from dataclasses import dataclass
from multiprocessing import Pool

import batman
import numpy as np
from common import WORK, planetshine, print_table, test_data
from scipy.ndimage import median_filter
from search_curves import CADENCE_DAYS, SUN, Array, observing, read_fits, signals

SPAN_DAYS = 27.0
PERIODS = (1.0, 9.0)
INJECTIONS = 300
REAL_INJECTIONS = 150
WHITE_NULLS = 300
SNR_RANGE = (5.0, 10.0)
# Three times the longest transit, as wotan's authors advise.
WINDOW_DAYS = 0.5
CACHE = WORK / "search_sensitivity"


@dataclass
class Case:
    """One curve, and the period of the planet in it, if any."""

    time: Array
    flux: Array
    period: float | None = None

    def key(self) -> str:
        return hashlib.sha1(self.time.tobytes() + self.flux.tobytes()).hexdigest()


def real_stars() -> list[tuple[Array, Array]]:
    """Kepler and K2 curves at 30 minutes, without the transits that they are known to have."""
    saved = CACHE / "stars.npz"
    if not saved.exists():
        data = test_data() / "data"
        curves = []
        for folder, pattern in [("kepler-11", "*.gz"), ("kepler-10", "*.fits"), ("k2-3", "*.fits")]:
            files = sorted((data / folder).glob(pattern))
            flags = ["--method", "transit", "--null-trials", "0"]
            found = planetshine("search", *files, *flags).result["candidates"]
            curve = np.hstack([read_fits(file) for file in files])
            for planet in (signal for signal in found if signal["disposition"] == "candidate"):
                turns = (curve[0] + 2454833.0 - planet["epoch"]) / planet["period_days"]
                hours = 24 * np.abs(turns - np.round(turns)) * planet["period_days"]
                curve = curve[:, hours > 0.6 * planet["duration_hours"] + 0.5]
            curves.append(curve)
        np.savez(saved, *curves)
    return [(curve[0], curve[1]) for curve in np.load(saved).values()]


def real_nulls() -> list[Case]:
    """Stretches that overlap by half, each also upside down and backwards at once."""
    cases = []
    for times, flux in real_stars():
        # Cosmic rays only ever add light: upside down they would be dips that no real star shows.
        excess = flux - median_filter(flux, 25)
        kept = excess < 4 * 1.4826 * np.median(np.abs(excess))
        times, flux = times[kept], flux[kept]
        for start in np.arange(times[0], times[-1] - SPAN_DAYS, SPAN_DAYS / 2):
            inside = (times >= start) & (times < start + SPAN_DAYS)
            if inside.sum() > 0.7 * SPAN_DAYS / CADENCE_DAYS:
                t, f = times[inside] - start, flux[inside]
                cases += [Case(t, f), Case(t[-1] - t[::-1], 2 - f[::-1])]
    return cases


def white_nulls(count: int, seed: int) -> list[Case]:
    random = np.random.default_rng(seed)
    times = observing(SPAN_DAYS)
    return [Case(times, 1 + 3e-4 * random.standard_normal(times.size)) for _ in range(count)]


def with_planet(base: Case, random: np.random.Generator) -> Case:
    """`base` with a planet whose signal-to-noise, against the white noise alone, is near 7."""
    orbit = batman.TransitParams()
    orbit.per = float(np.exp(random.uniform(*np.log(PERIODS))))
    orbit.t0, orbit.rp, orbit.ecc, orbit.w = random.uniform(0, orbit.per), 0.02, 0.0, 90.0
    orbit.a = 4.208 * orbit.per ** (2 / 3)
    orbit.inc = np.degrees(np.arccos(random.uniform(0, 0.9) / orbit.a))
    orbit.u, orbit.limb_dark = [0.4804, 0.1867], "quadratic"
    model = batman.TransitModel(orbit, base.time, supersample_factor=7, exp_time=CADENCE_DAYS)
    dip = 1 - model.light_curve(orbit)
    if not dip.any():
        return with_planet(base, random)
    sigma = 1.4826 * np.median(np.abs(np.diff(base.flux))) / np.sqrt(2)
    dip *= random.uniform(*SNR_RANGE) * sigma / np.linalg.norm(dip)
    return Case(base.time, base.flux * (1 - dip), orbit.per)


def theirs(case: Case) -> dict[str, float]:
    """Transit Least Squares' best period, with its two statistics."""
    path = CACHE / f"{case.key()}.json"
    if not path.exists():
        from transitleastsquares import transitleastsquares
        from wotan import flatten

        warnings.simplefilter("ignore")
        flat = flatten(case.time, case.flux, method="biweight", window_length=WINDOW_DAYS)
        keep = np.isfinite(flat) & (flat < 1 + 4 * np.nanstd(flat))
        found = transitleastsquares(case.time[keep], flat[keep], verbose=False).power(
            period_min=PERIODS[0],
            period_max=PERIODS[1],
            transit_depth_min=1e-6,
            use_threads=1,
            show_progress_bar=False,
            verbose=False,
        )
        values = {"period": found.period, "SDE": found.SDE, "snr": found.snr}
        path.write_text(json.dumps({key: float(np.nan_to_num(x)) for key, x in values.items()}))
    result: dict[str, float] = json.loads(path.read_text())
    return result


def ours(case: Case) -> dict[str, float]:
    """Our best period and its score, and the score again unless vetting rejects the signal."""
    flags = ["--method", "transit", "--period", "{}:{}".format(*PERIODS), "--max-signals", "1"]
    best = signals(case.time, case.flux, *flags, *SUN, "--null-trials", 0, "--no-singles")[0]
    failed = {test["name"] for test in best["tests"] if test["outcome"] == "fail"}
    vetted = -np.inf if failed - {"significance"} else best["score"]
    return {"period": best["period_days"], "score": best["score"], "vetted": vetted}


def recovery(results: list[dict[str, float]], cases: list[Case], statistic: str) -> str:
    values = np.array([result[statistic] for result in results])
    truth = np.array([case.period or np.nan for case in cases])
    threshold = np.quantile(values[np.isnan(truth)], 0.99, method="higher")
    right = np.abs(np.array([result["period"] for result in results]) / truth - 1) < 0.01
    return f"{np.sum(right & (values > threshold)) / np.isfinite(truth).sum():.1%}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seconds", type=float, default=np.inf)
    parser.add_argument("--white-only", action="store_true")
    arguments = parser.parse_args()
    deadline = time.monotonic() + arguments.seconds
    CACHE.mkdir(exist_ok=True)
    random = np.random.default_rng(1)
    real = real_nulls()
    upright = real[::2]
    sets = {
        "white noise": white_nulls(WHITE_NULLS, 2)
        + [with_planet(base, random) for base in white_nulls(INJECTIONS, 3)],
        "Kepler and K2": real
        + [with_planet(upright[k % len(upright)], random) for k in range(REAL_INJECTIONS)],
    }
    if arguments.white_only:
        del sets["Kepler and K2"]
    rows = []
    with Pool(2) as pool:
        peer: dict[str, list[dict[str, float]]] = {name: [] for name in sets}
        for name, cases in sets.items():
            for result in pool.imap(theirs, cases):
                peer[name].append(result)
                if time.monotonic() > deadline:
                    sys.exit(f"stopped in {name} at {len(peer[name])} of {len(cases)}; run again")
        for name, cases in sets.items():
            own = pool.map(ours, cases)
            planets = sum(case.period is not None for case in cases)
            row: list[object] = [name, len(cases) - planets, planets]
            row += [recovery(own, cases, statistic) for statistic in ("score", "vetted")]
            rows.append(row + [recovery(peer[name], cases, key) for key in ("SDE", "snr")])
    header = ["Noise", "Nulls", "Planets", "planetshine", "and vetted", "TLS by SDE", "TLS by S/N"]
    print_table(header, rows)


if __name__ == "__main__":
    main()
