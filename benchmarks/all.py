"""Every benchmark of speed and memory, as one table: all.py [--table].

With `--table` it runs nothing, and prints what the last run of each benchmark found.
"""

import json
import subprocess
import sys
from typing import Any

from common import ROOT, SUMMARY, print_table

BENCHMARKS = [
    "input",
    "fit_kernels",
    "fit_speed",
    "compare_speed",
    "compare_default",
    "compare_stars",
    "search",
    "periodogram",
    "pipeline",
    "cnn_speed",
    "python_calls",
    "survey",
    "matrix",
]


def span(values: list[float]) -> str:
    ends = [f"{float(f'{value:.2g}'):g}" for value in (min(values), max(values))]
    return "–".join(dict.fromkeys(ends))


def cells(row: dict[str, Any]) -> list[str]:
    sign, bound = row["target"].split()
    least, most = row["range"]
    met = least >= float(bound) if sign == "≥" else most <= float(bound)
    measured = span(row["range"]) if met else f"**{span(row['range'])}**"
    megabytes = f"{max(row['megabytes']):.0f}" if "megabytes" in row else ""
    task = [row["task"], row["measure"]]
    return [*task, measured, row["target"], row.get("agreement", ""), megabytes]


def main() -> None:
    failed = []
    for name in [] if "--table" in sys.argv else BENCHMARKS:
        print(f"{name}:", file=sys.stderr, flush=True)
        if subprocess.run([ROOT / "benchmarks" / "run", name], stdout=sys.stderr).returncode:
            failed.append(name)
    rows = [json.loads(path.read_text()) for path in sorted(SUMMARY.glob("*.json"))]
    rows.sort(key=lambda row: BENCHMARKS.index(row["script"]))
    header = ["Task", "Measure", "Measured", "Target", "Agreement", "Peak MB"]
    print_table(header, map(cells, rows))
    if failed:
        sys.exit(f"these failed, so their rows are old or missing: {', '.join(failed)}")


if __name__ == "__main__":
    main()
