"""The periodogram beside nifty-ls and astropy, on one thread, on one grid of frequencies.

Errors are the largest difference in power from astropy's exact fit, at a sample of the frequencies.
nifty-ls runs at the tolerance that matches our own error, which is looser than its default.
"""

import json
import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import nifty_ls
import numpy as np
from astropy.timeseries import LombScargle
from common import example, print_table, record, test_data
from numpy.typing import NDArray
from search_curves import read_fits

Array = NDArray[np.float64]

PERIODS = "0.3:15"
OVERSAMPLING = 8
CHECKED = 60


def timed(run: Callable[[], Array]) -> tuple[float, Array]:
    """The least CPU time of up to fifteen runs, in about two seconds, and their result."""
    times: list[float] = []
    while len(times) < 15 and sum(times) < 2:
        start = time.process_time()
        power = run()
        times.append(time.process_time() - start)
    return min(times), power


def nifty(curve: Array, grid: Array, terms: int) -> Array:
    options = {"nterms": terms, "nthreads": 1, "finufft_kwargs": {"eps": 1e-7}}
    backend = "finufft" if terms == 1 else "finufft_chi2"
    found = nifty_ls.lombscargle(*curve, grid[0], grid[-1], grid.size, backend=backend, **options)
    return np.asarray(found.power)


def compare(name: str, files: list[Path], terms: int) -> list[list[Any]]:
    times, flux = np.hstack([read_fits(file) for file in files])
    curve = np.array([times, flux, np.full_like(flux, flux.std())])
    with tempfile.NamedTemporaryFile("w") as file:
        Path(file.name).write_text(json.dumps(curve.tolist()))
        ours = example("periodogram_speed", file.name, PERIODS, OVERSAMPLING, terms).result
    power = np.array(ours["power"])
    grid = ours["first"] + ours["step"] * np.arange(power.size)
    astropy = LombScargle(*curve, nterms=terms)
    sample = np.append(np.linspace(0, grid.size - 1, CHECKED, dtype=int), power.argmax())
    exact = astropy.power(grid[sample], method="chi2")
    fast = "fast" if terms == 1 else "fastchi2"
    runs = {
        "planetshine": (ours["seconds"], power),
        "nifty-ls": timed(partial(nifty, curve, grid, terms)),
        "astropy": timed(partial(astropy.power, grid, method=fast)),
    }
    case = f"{name}: {times.size} points, {grid.size} frequencies"
    return [
        [case, terms, who, 1e3 * s, s / ours["seconds"], f"{np.abs(p[sample] - exact).max():.0e}"]
        for who, (s, p) in runs.items()
    ]


def main() -> None:
    data = test_data() / "data"
    stars = {"WASP-4": data.glob("wasp-4/*.fits"), "Kepler-11": data.glob("kepler-11/*.gz")}
    rows = []
    for name, files in ((name, sorted(files)) for name, files in stars.items()):
        rows += compare(name, files, 1) + compare(name, files, 2)
    error = max(float(row[5]) for row in rows)
    for peer, terms, target in ("nifty-ls", (1, 2), "≥ 2"), ("astropy", (2,), "≥ 20"):
        ratios = [row[4] for row in rows if row[2] == peer and row[1] in terms]
        record("Periodogram", f"× {peer}", ratios, target, agreement=f"{error:.0e} in power")
    print_table(["Curve", "Terms", "Code", "CPU ms", "÷ ours", "Error"], rows)


if __name__ == "__main__":
    main()
