"""A survey of simulated TESS sectors: its cost, its completeness and its false alarms.

Usage: benchmarks/run survey [STARS [STEP...]], where the steps are simulate, search, scaling,
follow-up and kepler. The sectors are made with batman and numpy, and kept in `benchmarks/.work`.
"""

import csv
import json
import shutil
import sys
from collections import Counter
from multiprocessing import Pool
from pathlib import Path
from typing import Any

import batman
import numpy as np
from astropy.io import fits
from common import WORK, Run, planetshine, print_table, record

FOLDER = WORK / "survey"
CADENCE_DAYS = 2 / 1440
TIME = 1544 + CADENCE_DAYS * np.flatnonzero(np.abs(np.arange(19_000) - 9500) > 450)
SHARES = {"planet": 0.08, "binary": 0.04, "spots": 0.2, "artefact": 0.02, "broken": 0.01}
EARTH_RADIUS_SOLAR = 0.009168
DUMP_DAYS = 3.125
SNR_BINS = [0, 7, 10, 15, np.inf]
FOLLOWED = 8
Truth = dict[str, Any]


def log_uniform(random: np.random.Generator, lo: float, hi: float) -> float:
    return float(np.exp(random.uniform(np.log(lo), np.log(hi))))


def red_noise(random: np.random.Generator, sigma: float, days: float) -> np.ndarray:
    """Harvey's spectrum, with this standard deviation and time scale."""
    count = 1 << 15
    shape = (1 + (2 * np.pi * days * np.fft.rfftfreq(count, CADENCE_DAYS)) ** 4) ** -0.5
    noise = np.fft.irfft(shape * np.fft.rfft(random.standard_normal(count)))
    return sigma * noise[np.rint((TIME - TIME[0]) / CADENCE_DAYS).astype(int)] / noise.std()


def dips(period: float, epoch: float, ratio: float, a: float, impact: float) -> np.ndarray:
    own = batman.TransitParams()
    own.per, own.t0, own.rp, own.a, own.ecc, own.w = period, epoch, ratio, a, 0.0, 90.0
    own.inc, own.limb_dark, own.u = np.degrees(np.arccos(impact / a)), "quadratic", [0.4, 0.2]
    return batman.TransitModel(own, TIME).light_curve(own) - 1


def simulate(number: int) -> Truth:
    """Write one star, and return what is in it."""
    random = np.random.default_rng(number)
    kind = random.choice([*SHARES, "quiet"], p=[*SHARES.values(), 1 - sum(SHARES.values())])
    mass, white = random.uniform(0.6, 1.4), log_uniform(random, 300e-6, 3000e-6)
    radius, period = mass**0.9, log_uniform(random, 0.7, 12)
    epoch, a = TIME[0] + period * random.random(), 4.21 * (mass * period**2) ** (1 / 3) / radius
    truth: Truth = {"kind": str(kind), "period": period}
    flux = 1 + red_noise(random, log_uniform(random, 20e-6, 150e-6), log_uniform(random, 0.02, 0.5))
    if kind == "planet":
        ratio = log_uniform(random, 1, 15) * EARTH_RADIUS_SOLAR / radius
        signal = dips(period, epoch, ratio, a, random.uniform(0, 0.9))
        flux += signal
        truth["snr"] = float(np.linalg.norm(signal) / white)
    elif kind == "binary":
        ratio, impact = random.uniform(0.25, 0.9), random.uniform(0, 1)
        flux += dips(period, epoch, ratio, a, impact) / (1 + ratio**4)
        flux += ratio**2 * dips(period, epoch + period / 2, ratio, a, impact) / (1 + ratio**4)
        flux -= ratio / a**3 * np.cos(4 * np.pi * (TIME - epoch) / period)
    elif kind == "artefact":
        is_dump = (TIME - TIME[0] - 1) % DUMP_DAYS < 0.06
        flux -= is_dump * white * random.uniform(0.7, 2)
    if kind == "spots" or (kind == "planet" and random.random() < 0.25):
        rotation, size = log_uniform(random, 0.5, 15), log_uniform(random, 1e-3, 2e-2)
        for harmonic in 1, 2:
            drift = 1 + red_noise(random, 0.3, 2 * rotation)
            angle = 2 * np.pi * (harmonic * TIME / rotation + random.random())
            flux += size / harmonic**2 * drift * np.sin(angle)
    flux += white * random.standard_normal(len(TIME))
    flux[random.integers(len(TIME), size=5)] += 8 * white
    path = FOLDER / "stars" / f"{number:05}_lc.fits"
    write(
        path,
        number,
        flux,
        white,
        {"RADIUS": radius, "LOGG": 4.438 + np.log10(mass / radius**2), "TEFF": 5772 * mass**0.55},
    )
    if kind == "broken":
        path.write_bytes(path.read_bytes()[: random.integers(100_000)])
    return truth


def write(path: Path, number: int, flux: np.ndarray, white: float, star: dict[str, float]) -> None:
    columns = [
        fits.Column("TIME", "D", "BJD - 2457000, days", array=TIME),
        fits.Column("PDCSAP_FLUX", "E", "e-/s", array=1e4 * flux),
        fits.Column("PDCSAP_FLUX_ERR", "E", "e-/s", array=np.full(len(TIME), 1e4 * white)),
        fits.Column("QUALITY", "J", array=np.zeros(len(TIME))),
    ]
    table = fits.BinTableHDU.from_columns(columns, name="LIGHTCURVE")
    table.header.update(star, TELESCOP="TESS", OBJECT=f"TIC {number}", TIMEDEL=CADENCE_DAYS)
    fits.HDUList([fits.PrimaryHDU(), table]).writeto(path, overwrite=True)


def files(numbers: Any) -> list[Path]:
    return [FOLDER / "stars" / f"{number:05}_lc.fits" for number in numbers]


def survey(
    name: str, numbers: Any, *flags: str, threads: int = 2
) -> tuple[Run, list[dict[str, str]]]:
    out = FOLDER / name
    shutil.rmtree(out, ignore_errors=True)
    run = planetshine("survey", *files(numbers), "--out", out, *flags, threads=threads)
    with open(out / "catalogue.csv", newline="") as table:
        return run, list(csv.DictReader(table))


def is_found(row: dict[str, str], truth: Truth) -> bool:
    return (
        truth["kind"] == "planet"
        and abs(float(row["period_days"] or 0) / truth["period"] - 1) < 0.01
    )


def search(truths: list[Truth]) -> None:
    run, rows = survey("search", range(len(truths)), "--no-follow-up")
    cost = [len(truths), run.result["examined"], run.result["failed"], run.cpu_seconds]
    print_table(
        ["stars", "examined", "failed", "CPU s", "stars per CPU hour", "peak MB"],
        [[*cost, round(3600 * len(truths) / run.cpu_seconds), run.peak_megabytes]],
    )
    candidates = [
        (int(row["star"].split()[1]), row) for row in rows if row["disposition"] == "candidate"
    ]
    found = {number for number, row in candidates if is_found(row, truths[number])}
    planets = {
        number: truth["snr"] for number, truth in enumerate(truths) if truth["kind"] == "planet"
    }
    bins = {
        f"{lo} to {hi}": {number for number, snr in planets.items() if lo <= snr < hi}
        for lo, hi in zip(SNR_BINS, SNR_BINS[1:], strict=False)
    }
    print_table(
        ["white-noise S/N", "planets", "found"],
        [[name, len(own), len(own & found)] for name, own in bins.items()],
    )
    false = Counter(
        truths[number]["kind"] for number, row in candidates if not is_found(row, truths[number])
    )
    kinds = Counter(truth["kind"] for truth in truths)
    print_table(
        ["kind of star", "stars", "false candidates"],
        [[kind, count, false[kind]] for kind, count in kinds.most_common()],
    )


def scaling(truths: list[Truth]) -> None:
    """Stars with no planet, so that the few costly ones do not decide the time."""
    plain = [number for number, truth in enumerate(truths) if truth["kind"] != "planet"]
    rows = []
    for stars, threads in (200, 1), (200, 2), (800, 2):
        run, _ = survey("scaling", plain[:stars], "--no-follow-up", threads=threads)
        rows.append([stars, threads, run.wall_seconds, run.cpu_seconds, run.peak_megabytes])
    gain, megabytes = [rows[0][2] / rows[1][2]], [rows[1][4]]
    record("Survey, 200 sectors", "× one thread, on two", gain, "≥ 1.8", megabytes=megabytes)
    print_table(["stars", "threads", "wall s", "CPU s", "peak MB"], rows)


def follow_up(truths: list[Truth]) -> None:
    """The whole pipeline on the first few stars in which the search found a candidate."""
    with open(FOLDER / "search" / "catalogue.csv", newline="") as table:
        stars = {
            int(row["star"].split()[1])
            for row in csv.DictReader(table)
            if row["disposition"] == "candidate"
        }
    chosen = sorted(stars)[:FOLLOWED]
    run, rows = survey("follow-up", chosen)
    verdicts = Counter(
        f"{truths[int(row['star'].split()[1])]['kind']} as {row['verdict']}"
        for row in rows
        if row["disposition"] == "candidate"
    )
    print_table(
        ["stars with a candidate", "followed", "CPU s each", "peak MB", "verdicts"],
        [
            [
                len(stars),
                len(chosen),
                run.cpu_seconds / len(chosen),
                run.peak_megabytes,
                dict(verdicts),
            ]
        ],
    )


def kepler(_: list[Truth]) -> None:
    """The cost of a quiet star like the Sun, over Kepler's four years and over a year of TESS."""
    rows = []
    for name, days, minutes in ("Kepler", 1460, 29.4), ("a year of TESS", 356, 2):
        noise = ["--fix=noise_ppm=200", "--fix=gp_sigma_ppm=60", "--fix=gp_timescale_days=0.2"]
        out = FOLDER / "long"
        planetshine(
            "simulate", "--span", days, "--cadence", minutes, *noise, "--out", out, "--overwrite"
        )
        run = planetshine("survey", out / "lightcurve.csv", "--no-follow-up")
        rows.append([name, run.result["examined"], run.cpu_seconds, run.peak_megabytes])
    print_table(["star", "examined", "CPU s", "peak MB"], rows)


def main() -> None:
    count = int(sys.argv[1]) if sys.argv[1:] else 1000
    steps = {"search": search, "scaling": scaling, "follow-up": follow_up, "kepler": kepler}
    chosen = sys.argv[2:] or ["simulate", *steps]
    if "simulate" in chosen:
        (FOLDER / "stars").mkdir(parents=True, exist_ok=True)
        with Pool() as pool:
            (FOLDER / "truth.json").write_text(json.dumps(pool.map(simulate, range(count))))
    truths = json.loads((FOLDER / "truth.json").read_text())[:count]
    for name, step in steps.items():
        if name in chosen:
            step(truths)


if __name__ == "__main__":
    main()
