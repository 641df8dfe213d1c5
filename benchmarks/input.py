"""Reading and flattening beside astropy, pandas and wotan: input.py [PART...].

The parts are agreement, fits, text, biweight and scaling. All run if none is named.
"""

import sys
import time
import warnings
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import wotan
from astropy.io import fits
from astropy.table import Table
from common import WORK, example, planetshine, print_table, record, test_data
from numpy.typing import NDArray

Floats = NDArray[np.float64]
FOUND = WORK / "input_found.bin"
# The columns that planetshine takes from a Kepler or TESS file, besides time and flux.
OTHER_COLUMNS = ("PDCSAP_FLUX_ERR", "QUALITY", "SAP_QUALITY", "MOM_CENTR1", "MOM_CENTR2")


def least_seconds(task: Callable[[], object]) -> float:
    """The least CPU time of several runs, as the example program takes it."""
    times: list[float] = []
    while len(times) < 3 or sum(times) < 0.2:
        start = time.process_time()
        task()
        times.append(time.process_time() - start)
    return min(times)


def data_file(pattern: str) -> Path:
    return max((test_data() / "data").glob(pattern))


def our_reading(path: Path) -> tuple[Any, Floats]:
    """The timings, and the times and fluxes as two rows."""
    run = example("input_kernels", "read", path, FOUND)
    return run.result | {"megabytes": run.peak_megabytes}, np.fromfile(FOUND).reshape(2, -1)


def simulated(points: int) -> tuple[Floats, Floats]:
    """A spotted star at two-minute cadence."""
    days = 1400 + np.arange(points) / 720
    noise = np.random.default_rng(points).normal(0, 1e-3, points)
    return days, 1 + 3e-3 * np.sin(days / 1.3) + noise


def large_fits(points: int) -> Path:
    """A real TESS file, grown to this many rows."""
    path = WORK / f"input_{points}.fits"
    if not path.exists():
        with fits.open(data_file("wasp-4/*.fits")) as units:
            table = np.asarray(units[1].data)
            rows = table[np.arange(points) % len(table)]
            rows["TIME"], rows["PDCSAP_FLUX"] = simulated(points)
            rows["PDCSAP_FLUX_ERR"] = 1e-3
            units[1].header["NAXIS2"] = points
            with path.open("wb") as out:
                out.write((units[0].header.tostring() + units[1].header.tostring()).encode())
                rows.tofile(out)
                out.write(bytes(-rows.nbytes % 2880))
    return path


def large_csv(points: int) -> Path:
    path = WORK / f"input_{points}.csv"
    if not path.exists():
        days, flux = simulated(points)
        with path.open("w") as out:
            out.write("time,flux,flux_err\n")
            out.writelines(map("%.8f,%.8f,0.00100000\n".__mod__, zip(days, flux, strict=True)))
    return path


def agreement() -> None:
    """Every real FITS file against astropy, and astropy on a curve that we saved."""
    paths = sorted((test_data() / "data").rglob("*.fits*"))
    for path in paths:
        report, found = our_reading(path)
        table = fits.getdata(path, 1)
        expected = [table[report["source"][key]] for key in ("time_column", "flux_column")]
        np.testing.assert_array_equal(found, expected)
    result = planetshine("prepare", data_file("wasp-19/*"), "--out", WORK / "input_saved").result
    saved = Table.read(WORK / "input_saved" / "lightcurve.ecsv")
    assert (len(saved), saved["clipped"].sum()) == (result["points"], result["clipped"])
    assert (saved["time"][0], saved.meta["time_system"]) == (result["time_first"], "BJD_TDB")
    print(f"Times and fluxes equal astropy's in all {len(paths)} FITS files.\n")


def astropy_reading(path: Path) -> list[Floats]:
    with fits.open(path) as units:
        table = units[1].data
        names = ["TIME", "PDCSAP_FLUX", *(name for name in OTHER_COLUMNS if name in table.names)]
        return [table[name].astype(float) for name in names]


def pandas_reading(path: Path, **options: Any) -> list[Floats]:
    frame = pd.read_csv(path, **options)
    return [frame[name].to_numpy() for name in frame.columns]


def compare_reading(peer: str, cases: list[tuple[Path, Callable[[Path], list[Floats]]]]) -> None:
    rows: list[tuple[Any, ...]] = []
    megabytes = []
    for path, reading in cases:
        report, found = our_reading(path)
        # pandas' fast parser is not correctly rounded.
        np.testing.assert_allclose(found, reading(path)[:2], rtol=1e-14)
        theirs = least_seconds(partial(reading, path))
        times = [1e3 * seconds for seconds in (theirs, report["read"], report["load"])]
        rows.append((path.name[:24], found.shape[1], *times, theirs / report["read"]))
        megabytes.append(report["megabytes"])
    ratios, kind = [row[-1] for row in rows], "FITS" if peer == "astropy" else "text"
    record(f"Reading {kind}", f"× {peer}", ratios, "≥ 2", agreement="10⁻¹⁴", megabytes=megabytes)
    print_table(["file", "rows", f"{peer} ms", "read ms", "read and prepare ms", "ratio"], rows)


def fits_files() -> None:
    paths = [data_file(f"{star}/*") for star in ("kepler-10", "wasp-19", "hat-p-7")]
    paths += [data_file("kepler-11/*2012179*"), large_fits(1_000_000)]
    compare_reading("astropy", [(path, astropy_reading) for path in paths])


def text_files() -> None:
    spaced = partial(pandas_reading, sep=r"\s+", header=None)
    cases: list[tuple[Path, Callable[[Path], list[Floats]]]] = [
        (data_file("koi-13/*"), pandas_reading),
        (data_file("toi-540/*"), pandas_reading),
        (data_file("quiet-*/*"), spaced),
        (data_file("heartbeat-*/*"), partial(pandas_reading, sep="\t", usecols=[0, 4, 5])),
        (large_csv(1_000_000), pandas_reading),
    ]
    compare_reading("pandas", cases)


def real_series(pattern: str) -> tuple[Floats, Floats]:
    paths = sorted((test_data() / "data").glob(pattern))
    parts = [np.array(astropy_reading(path)[:2]) for path in paths]
    series = np.hstack([part / [[1], [np.nanmedian(part[1])]] for part in parts])
    days, flux = series[:, np.isfinite(series).all(axis=0)]
    return np.ascontiguousarray(days), np.ascontiguousarray(flux)


def biweight() -> None:
    rows = []
    for name, (days, flux), window in [
        ("Kepler-11, 30 min", real_series("kepler-11/*"), 0.5),
        ("Kepler-11, 30 min", real_series("kepler-11/*"), 2.0),
        ("GJ 1243, 30 min", real_series("rotator-*/*"), 0.5),
        ("WASP-19, 2 min", real_series("wasp-19/*"), 0.5001),
        ("HAT-P-7, 1 min", real_series("hat-p-7/*"), 0.75),
        ("simulated, 2 min", simulated(1_000_000), 0.5001),
    ]:
        np.concatenate([days, flux]).tofile(WORK / "input_series.bin")
        run = example("input_kernels", "biweight", WORK / "input_series.bin", FOUND, window)
        flatten = partial(wotan.flatten, days, flux, window_length=window, return_trend=True)
        difference = np.max(np.abs(np.fromfile(FOUND) - flatten()[1]))
        assert difference < 1e-6, f"{name}: the trends differ by {difference}"
        theirs, ours = least_seconds(flatten), run.result["seconds"]
        costs = (1e9 * theirs / len(days), 1e9 * ours / len(days), theirs / ours)
        rows.append((name, len(days), window, 1e6 * difference, *costs))
    gap = f"{max(row[3] for row in rows):.1g} ppm"
    record("Biweight trend", "× wotan", [row[-1] for row in rows], "≥ 2", agreement=gap)
    header = ["curve", "points", "window d", "largest difference ppm", "wotan ns", "ours ns"]
    print_table([*header, "ratio"], rows)


def scaling() -> None:
    rows = []
    for make in (large_fits, large_csv):
        for points in (1_000_000, 10_000_000):
            path = make(points)
            run = min((planetshine("prepare", path) for _ in range(3)), key=lambda r: r.cpu_seconds)
            costs = (1e9 * run.cpu_seconds / points, 2**20 * run.peak_megabytes / points)
            rows.append((path.suffix[1:], points, *costs))
        path.unlink()
    growth = [large[2] / small[2] for small, large in (rows[:2], rows[2:])]
    record("Preparing 10⁷ points", "time a point over that at 10⁶", growth, "≤ 1.5")
    record("Preparing 10⁷ points", "peak bytes a point", [row[3] for row in rows[1::2]], "≤ 150")
    print_table(["format", "rows", "ns a point", "peak bytes a point"], rows)


if __name__ == "__main__":
    warnings.simplefilter("ignore", fits.verify.VerifyWarning)
    np.seterr(invalid="ignore")  # The missions fill gaps with signalling NaNs.
    parts = {
        "agreement": agreement,
        "fits": fits_files,
        "text": text_files,
        "biweight": biweight,
        "scaling": scaling,
    }
    for part in sys.argv[1:] or parts:
        parts[part]()
