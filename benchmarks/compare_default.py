"""Default models beside nautilus and MultiNest, on a likelihood written separately."""

import sys
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

import modern
import numpy as np
import samplers
from common import Run, peer_results, planetshine, print_table, record
from modern import START, STEP, Values
from scipy.special import logsumexp
from scipy.stats import qmc

PERIOD, NOISE = 1.9, 40e-6
PLANET = {"period": PERIOD, "epoch": 0.8, "radius": 1.4, "cos_i": 0.5, "albedo": 0.4}
PLANET |= {"mass": 6.0, "limb": 0.0, "gravity": 1.0}
EPOCHS = (0.78, 0.82)


@dataclass
class Case:
    model: str
    points: int
    truth: Values
    red: bool = False

    @property
    def transits(self) -> bool:
        return "impact" in self.truth

    def data(self) -> tuple[np.ndarray, np.ndarray]:
        time = STEP * np.arange(self.points)
        np.random.seed(self.points)
        noise = modern.oscillator(time, NOISE if self.red else 1e-12, 0.7, 0.5, NOISE)
        return time, modern.flux(time, self.truth, self.model.split(":")[1]) + noise

    def ours(self, seed: int) -> Run:
        path = modern.write(f"default-{self.points}", *self.data(), NOISE)
        flags = ["--period", PERIOD, "--models", self.model, "--red-noise", str(self.red).lower()]
        if self.transits:
            flags += ["--epoch", f"{START + EPOCHS[0]}:{START + EPOCHS[1]}"]
        return planetshine("compare", path, *modern.FLAGS, *flags, "--seed", seed)

    def peer(self, sampler: Callable[..., dict[str, float]]) -> dict[str, float]:
        (time, data), effects = self.data(), self.model.split(":")[1]
        noise = modern.red_priors(time) if self.red else {}
        own = modern.priors(self.model, PERIOD)
        chosen = noise | (
            modern.transit_priors(self.model, PERIOD, EPOCHS) if self.transits else own
        )

        def ln_l(cube: np.ndarray) -> float:
            p = modern.values(chosen, cube, PERIOD)
            return modern.ln_likelihood(time, data - modern.flux(time, p, effects), p)

        circles = ["omega"] if self.transits else ["omega", "epoch"]
        periodic = [axis for axis, name in enumerate(chosen) if name in circles]
        return sampler(ln_l, len(chosen), periodic)

    def ln_z_null(self) -> float:
        """By a Sobol sum over the red noise, in a box that closes in on its posterior."""
        time, data = self.data()
        if not self.red:
            return modern.ln_likelihood(time, data, {})
        noise, low, high = modern.red_priors(time), np.zeros(3), np.ones(3)
        for _ in range(3):
            cubes = qmc.scale(qmc.Sobol(3, seed=1).random(2**12), low, high)
            points = (modern.values(noise, cube, PERIOD) for cube in cubes)
            ln_l = np.array([modern.ln_likelihood(time, data, point) for point in points])
            ln_z = logsumexp(ln_l) + np.log(np.prod(high - low) / len(cubes))
            near, margin = cubes[ln_l > ln_l.max() - 15], 0.05 * (high - low)
            low, high = np.clip([near.min(axis=0) - margin, near.max(axis=0) + margin], 0, 1)
        return float(ln_z)


ECCENTRIC = Case("ecc:BE", 500, PLANET | {"e": 0.15, "omega": 2.0, "mass": 9.0})
RED = Case("circ:RBE", 700, PLANET, red=True)
TRANSIT = Case("circ:RBE", 400, PLANET | {"ratio": 0.025, "impact": 0.4})
MONTH = Case("circ:RBE", 1640, PLANET, red=True)
CASES = {
    "33 days with red noise": (samplers.multinest, MONTH),
    "the same 33 days": (samplers.nautilus, MONTH),
    "a transit": (samplers.nautilus, TRANSIT),
    "red noise": (samplers.nautilus, RED),
    "an eccentric orbit": (samplers.nautilus, ECCENTRIC),
}

if __name__ == "__main__":
    jobs: dict[str, Callable[[], Any]] = {
        f"default {label}": partial(case.peer, sampler) for label, (sampler, case) in CASES.items()
    }
    peers, rows = peer_results(jobs), []
    for label, (sampler, case) in CASES.items():
        theirs, runs = peers[f"default {label}"], [case.ours(seed) for seed in range(3)]
        found = [m for run in runs for m in run.result["models"] if m["name"] == case.model]
        if any(run.result["companions"][0]["transits"] != case.transits for run in runs):
            sys.exit(f"the two sides disagree on whether there is a transit in {label}")
        seconds = float(np.median([run.cpu_seconds for run in runs]))
        expected = theirs["ln_z"] - case.ln_z_null()
        gap = f"{max(abs(model['ln_bayes'] - expected) for model in found):.2f} in ln B"
        target = "≥ 100" if sampler is samplers.multinest else "≥ 2"
        ratio = theirs["seconds"] / seconds
        more = {"agreement": gap, "megabytes": [run.peak_megabytes for run in runs]}
        record(f"One default model, {label}", f"× {sampler.__name__}", [ratio], target, **more)
        evidences = ", ".join(f"{model['ln_bayes']:.2f}" for model in found)
        rows.append(
            [f"{case.model}, {label}", sampler.__name__]
            + [f"{expected:.2f} ± {theirs['error']:.2f}", evidences]
            + [theirs["seconds"], seconds, ratio]
        )
    header = ["case", "peer", "its ln B", "ours, three seeds", "peer, s", "ours, s", "ratio"]
    print_table(header, rows)
