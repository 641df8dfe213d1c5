"""Stars drawn from the default priors: do the quoted probabilities come true?

Usage: benchmarks/run compare_calibration [STARS]
"""

import math
import sys
from functools import partial
from itertools import pairwise, permutations
from typing import Any

import modern
import numpy as np
from common import peer_results, planetshine, print_table
from exonest import TABLE
from modern import STEP, Values, log_uniform

POINTS, NOISE, EFFORT, BATCH = 480, 100e-6, 0.3, 10
# The stars before this one were studied while the sampler was designed.
FIRST = 2000
TIME = STEP * np.arange(POINTS)
MODELS = {name: 1.0 for name in [*TABLE, "circ:RTBEH", "ecc:RTBEH"]}
MODELS |= {"circ:RTBE": 0.5, "circ:RTBE+": 0.5}
STELLAR = {"mass": log_uniform(80, 3000), "radius": log_uniform(0.8, 20)}
EDGES = [0, 0.05, 0.2, 0.4, 0.6, 0.8, 0.95, 1.0001]


def draw(priors: dict[str, modern.Prior], period: float) -> Values:
    return modern.values(priors, np.random.random(len(priors)), period)


def companion(kind: str, period: float) -> tuple[str, Values]:
    """A model and its values, from the class of planets or of heavier companions."""
    if kind == "heavy" and np.random.random() < 0.5:
        model, cycle = [("ecc:RTBE", period), ("circ:RTBE", 2 * period)][np.random.randint(2)]
        return model, draw(modern.priors(model, cycle) | STELLAR, cycle)
    weights = np.array(list(MODELS.values()))
    model = str(np.random.choice(list(MODELS), p=weights / weights.sum()))
    while True:
        p = draw(modern.priors(model, period), period)
        if (p.get("mass", 0) < 13 and p["radius"] <= 2.5) == (kind == "planet"):
            return model, p


def variability(period: float) -> np.ndarray:
    def any_of(lo: float, hi: float) -> float:
        return log_uniform(lo, hi)(np.random.random(), {})

    if np.random.random() < 0.5:
        sigma, fraction = NOISE * any_of(0.01, 3000), any_of(0.01, 10)
        quality = any_of(2, math.pi * 1e4 / period)
        modes = [(1.0, period), (fraction**0.5, period / 2)]
        each = [modern.oscillator(TIME, sigma * s, days, quality, 1e-6) for s, days in modes]
        angles, sd = 2 * math.pi * TIME / period, sigma * any_of(0.003, 0.3)
        each += [np.random.normal(0, sd) * f(k * angles) for f in (np.sin, np.cos) for k in (3, 4)]
        return np.asarray(sum(each))
    angle = 2 * math.pi * TIME / period * np.random.randint(1, 3)
    ratio, phases = any_of(0.005, 0.5), np.random.uniform(0, 2 * math.pi, 3)
    sizes = [1, ratio, ratio**2 * np.random.random()]
    waves = sum(sizes[k] * np.cos((k + 1) * angle + phases[k]) for k in range(3))
    return np.asarray(any_of(0.3e-6, 0.3) * waves)


def letters(model: str) -> str:
    """The effects of a model that has a companion at the period."""
    if model.startswith(("circ", "ecc")):
        return model.split(":")[1].split("+")[0]
    return "RTBE" if model == "binary" else ""


def star(index: int) -> dict[str, Any]:
    """Each claim about one star, as its quoted probability and its truth."""
    np.random.seed(index)
    period = round(np.random.uniform(1.2, 2.5), 3)
    kind = ["planet", "heavy", "variable", "noise"][index // 2 % 4]
    signal, model = np.zeros(POINTS), ":"
    if kind == "variable":
        signal = variability(period)
    elif kind != "noise":
        model, p = companion(kind, period)
        instants = np.add.outer(TIME, modern.INSTANTS).ravel()
        signal = modern.instant_flux(instants, p, model.split(":")[1])[0]
        signal = signal.reshape(POINTS, -1).mean(axis=1)
        model = model if p["period"] == period else ":"
    red = draw(modern.red_priors(TIME), period)
    sigma = NOISE * red["red"] if index % 2 else 1e-12
    signal += modern.oscillator(TIME, sigma, red["red_days"], red["red_q"], NOISE)
    path = modern.write(f"calibration-{index}", TIME, signal, NOISE)
    flags = ("--period", period, "--effort", EFFORT, "--flux-unit", "flux")
    try:
        run = planetshine("compare", path, *modern.FLAGS, *flags)
    except RuntimeError as refusal:
        return {"refused": str(refusal)}
    path.unlink()
    effects, quoted = model.split(":")[1], run.result["effects"]
    claims = {letter: (quoted[letter], letter in effects) for letter in "RTBEH"}
    claims["eccentric"] = quoted["eccentric"], model.startswith("ecc")
    claims["planet"] = run.result["planet_probability"], kind == "planet"
    models = [(letters(own["name"]), own["probability"]) for own in run.result["models"]]
    found = {"claims": claims, "models": models, "seconds": run.cpu_seconds}
    return found | {"converged": run.result["converged"]}


def batch(first: int) -> list[dict[str, Any]]:
    return [star(index) for index in range(first, first + BATCH)]


def variance(found: dict[str, Any], names: list[str]) -> float:
    """Of the number of these claims that are true. A star's effects come and go together."""

    def chance(*wanted: str) -> float:
        return float(sum(p for own, p in found["models"] if all(one in own for one in wanted)))

    each = sum(found["claims"][name][0] * (1 - found["claims"][name][0]) for name in names)
    pairs = sum(chance(a, b) - chance(a) * chance(b) for a, b in permutations(names, 2))
    return float(each + pairs)


def row(label: str, stars: list[dict[str, Any]], names: list[str]) -> list[object]:
    """For each range of probabilities: how many came true, and how many should have."""
    cells: list[object] = [label]
    for lo, hi in pairwise(EDGES):
        within = [(s, [name for name in names if lo <= s["claims"][name][0] < hi]) for s in stars]
        claims = [found["claims"][name] for found, own in within for name in own]
        error = sum(variance(found, own) for found, own in within) ** 0.5
        true, expected = sum(true for _, true in claims), sum(p for p, _ in claims)
        cells.append(f"{true} / {expected:.1f} ± {error:.1f}")
    return cells


if __name__ == "__main__":
    count = int(sys.argv[1]) if sys.argv[1:] else 500
    firsts = range(FIRST, FIRST + count, BATCH)
    batches = peer_results({f"calibration {k}": partial(batch, k) for k in firsts})
    stars = [found for some in batches.values() for found in some]
    judged = [found for found in stars if found.get("converged")]
    groups = {"planet": ["planet"], "R, T, B, E, H": list("RTBEH"), "eccentric": ["eccentric"]}
    rows = [row(label, judged, names) for label, names in groups.items()]
    ranges = [f"{lo:g}–{min(hi, 1):g}" for lo, hi in pairwise(EDGES)]
    print_table(["true / expected, at p of", *ranges], rows)
    refused = sum("refused" in found for found in stars)
    seconds = np.median([found["seconds"] for found in judged])
    print(f"{len(judged)} of {len(stars)} stars judged, {refused} refused; median {seconds:.2f} s")
