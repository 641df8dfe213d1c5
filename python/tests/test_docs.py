"""The code in the manual runs."""

import re
import shutil
from pathlib import Path

import lightkurve as lk
import pytest

from stars import ROOT, command


def blocks(page):
    return re.findall(r"```python\n(.*?)```", (ROOT / "docs" / page).read_text(), re.DOTALL)


def follow_tutorial(file):
    download, *rest = blocks("tutorial.md")
    assert ".download()" in download
    names = {"lc": lk.read(file)}
    exec("\n".join(rest), names)
    return names


def test_the_tutorial_reaches_its_verdict_on_wasp_19(real_data):
    names = follow_tutorial(next((real_data / "wasp-19").glob("*.fits")))
    assert names["planet"].verdict in ("planet", "candidate")
    assert names["weighed"].planet_probability > 0.85
    assert names["planet"].period_days == pytest.approx(0.78884, abs=1e-4)


@pytest.mark.parametrize("page", ["python.md", "plugins.md"])
def test_the_examples_run(page, planet):
    shutil.copy(planet, "star.fits")
    names = {}
    exec("\n".join(blocks(page)), names)
    assert names["result"].converged


def test_the_readme_s_commands_and_code_run(planet):
    readme = (ROOT / "README.md").read_text()
    Path("folder").mkdir()
    for name in "star.fits", "tess_lc.fits", "folder/star.fits":
        shutil.copy(planet, name)
    lines = re.findall(r"^planetshine (.*?) *#", readme, re.MULTILINE)
    run, compare, survey = (command(*line.replace("*", "").split()) for line in lines)
    assert run["candidates"][0]["period_days"] == pytest.approx(2, abs=1e-3)
    assert compare["parameters"]["period_days"]["median"] == pytest.approx(2, abs=1e-3)
    assert survey["catalogue"][0]["period_days"] == pytest.approx(2, abs=1e-3)
    names = {}
    exec(*blocks("../README.md"), names)
    assert names["result"].converged
