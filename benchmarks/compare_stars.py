"""The default comparison on real stars: its answers, and what they cost."""

from functools import partial
from typing import Any

from common import WORK, peer_results, planetshine, print_table, record, test_data


def star(files: str, mass: float, radius: float, teff: float, more: str = "") -> list[object]:
    values = ["--star-mass", mass, "--star-radius", radius, "--teff", teff]
    return [*sorted((test_data() / "data").glob(files)), *values, *more.split()]


KOI_13 = star("koi-13/*.csv", 1.72, 1.71, 7650, "--band kepler --dilution 0.46")
WASP_18 = star("wasp-18/*multi*", 1.295, 1.255, 6400, "--band tess --flux-column flux_raw")
QUIET = star("quiet*/*", 1.3, 1.7, 6300, "--band kepler")
PLANETS = {
    "KOI-13": (KOI_13, "1.7636"),
    "KOI-13, the paper's star": (star("koi-13/*.csv", 2.05, 2.55, 8500, "--band kepler"), "1.7636"),
    "HAT-P-7": (star("hat-p-7/*", 1.59, 2.02, 6310), "2.2047"),
    "WASP-121": (star("wasp-121/*", 1.35, 1.46, 6460, "--band tess"), "1.275"),
    "WASP-18": (star("wasp-18/*.fits", 1.295, 1.255, 6400, "--band tess"), "0.9415"),
    "WASP-18, no transits": (WASP_18, "0.9415"),
    "WASP-18, no transits or period": (WASP_18, "0.3:15"),
    "WASP-121, no period": (star("wasp-121/*", 1.35, 1.46, 6460, "--band tess"), "0.3:15"),
    "Kepler-11 b, four years": (star("kepler-11/*", 0.96, 1.07, 5660), "10.304"),
}
WIDE_RANGES = [
    ("a sector", "WASP-121", "WASP-121, no period"),
    ("seven years", "WASP-18, no transits", "WASP-18, no transits or period"),
]
# Each with the periods that it is known for.
OTHERS = {
    "GJ 1243, a rotator": (star("rotator*/*", 0.24, 0.27, 3260), [0.5926, 1.1852]),
    "KIC 11754974, a pulsator": (
        star("puls*/*", 1.5, 1.6, 7000, "--band kepler --flux-unit mag"),
        [],
    ),
    "KIC 4377638, a heartbeat": (
        star("heart*/*", 1.3, 1.5, 6500, "--band kepler"),
        [2.8219, 5.6438],
    ),
    "KIC 1435467, quiet": (QUIET, []),
}
INJECTED = "radius_ratio=0.085 mass_mjup=7 albedo=0.15 day_temperature_k=3000 eccentricity=0.2"


def compare(flags: list[object], period: object) -> dict[str, Any]:
    run = planetshine("compare", *flags, "--period", period)
    return dict(run.result, seconds=run.cpu_seconds, megabytes=run.peak_megabytes)


def injected(omega: int, geometry: str) -> dict[str, Any]:
    folder = WORK / f"injected-{omega}-{geometry}"
    values = [*INJECTED.split(), f"omega_deg={omega}", geometry]
    flags = [*QUIET, "--add", "--period", 1.7636, "--out", folder, "--overwrite"]
    planetshine("simulate", *flags, *(f"--fix={value}" for value in values))
    return compare([folder / "lightcurve.csv", *QUIET[1:]], 1.76)


def spread(found: dict[str, Any], name: str) -> str:
    summary = found["parameters"].get(name)
    return f"{summary['median']:.4g} ± {summary['sd']:.2g}" if summary else ""


def outcome(found: dict[str, Any]) -> str:
    best = found["models"][0]["name"] if found["converged"] else "no verdict"
    return f"{found['planet_probability']:.2f} `{best}`"


def planets(results: dict[str, Any]) -> None:
    rows = [
        [name, outcome(found), f"{found['companion_probability']:.3f}"]
        + [f"{found['effects'][key]:.3f}" for key in ("planet_light", "E", "eccentric")]
        + [found["seconds"], found["megabytes"]]
        for name, found in results.items()
    ]
    header = ["planet, best model", "companion", "light", "tides", "eccentric", "CPU s", "MB"]
    print_table(["", *header], rows)
    names = ["mass_mjup", "radius_ratio", "a_over_rstar", "eclipse_ppm", "planet_ppm"]
    names += ["ellipsoidal_ppm", "beaming_ppm"]
    rows = [[name, *(spread(found, key) for key in names)] for name, found in results.items()]
    print_table(["", *(f"`{name}`" for name in names)], rows)


if __name__ == "__main__":
    jobs = {f"star {name}": partial(compare, *case) for name, case in PLANETS.items()}
    periods = {name: [1.3, 2.9, 7.1, "0.5:5", *own] for name, (_, own) in OTHERS.items()}
    for name, (flags, _) in OTHERS.items():
        jobs |= {f"star {name} {p}": partial(compare, flags, p) for p in periods[name]}
    geometries, omegas = ["impact=0.3", "inclination_deg=60"], [0, 90, 225]
    jobs |= {f"star {w} {g}": partial(injected, w, g) for w in omegas for g in geometries}
    done = peer_results(jobs)

    planets({name: done[f"star {name}"] for name in PLANETS})
    short = [done[f"star {name}"] for name in list(PLANETS)[:5]]
    for span, some, target in (
        ("a quarter or a sector", short, 30),
        (
            "four Kepler years",
            [done["star Kepler-11 b, four years"]],
            90,
        ),
    ):
        seconds, megabytes = ([found[key] for found in some] for key in ("seconds", "megabytes"))
        record(f"Default table, {span}", "CPU s", seconds, f"≤ {target}", megabytes=megabytes)
    for star_name, known, blind in WIDE_RANGES:
        ratio = done[f"star {blind}"]["seconds"] / done[f"star {known}"]["seconds"]
        record(
            f"Default table, {star_name}",
            "time over 0.3–15 d, over a known period's",
            [ratio],
            "≤ 5",
        )
    cells = {name: [outcome(done[f"star {name} {p}"]) for p in periods[name]] for name in OTHERS}
    header = ["planet, best model", "1.3 d", "2.9 d", "7.1 d", "0.5–5 d", "its period", "twice it"]
    print_table(header, [[name, *(own + ["", ""])[:6]] for name, own in cells.items()])
    seconds = [done[f"star {name} {p}"]["seconds"] for name in OTHERS for p in periods[name]]
    print(f"These took {min(seconds):.1f} to {max(seconds):.1f} CPU seconds.\n")
    odds = [[done[f"star {w} {g}"]["effects"]["eccentric"] for w in omegas] for g in geometries]
    rows = [[f"`{g}`", *map("{:.3f}".format, row)] for g, row in zip(geometries, odds, strict=True)]
    print_table(["eccentric", *(f"ω = {omega}°" for omega in omegas)], rows)
