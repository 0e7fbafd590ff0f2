"""What the report says is true of its own numbers, and the worksheet says none of it."""

import re
from dataclasses import replace

import numpy as np
import pytest

from bugbot import alvinn
from bugbot_host.report import alvinn as report
from bugbot_host.report import alvinn_answers as answers
from bugbot_host.report.alvinn_summary import headlines

BRIEF = ((5, 0.004),)


@pytest.fixture
def sets(variables, write):
    return alvinn.read_sets(write(variables))


@pytest.fixture
def lab(sets):
    return alvinn.run_lab(sets, alvinn.Recipe(schedule=BRIEF))


def source(lab, folder, **options):
    report.save(lab, folder / "page.html", **options)
    return (folder / "page.html").read_text("utf-8")


def test_a_worksheets_words_are_the_same_whatever_the_results(sets, tmp_path):
    sets = replace(sets, path=None)  # the simulator's roads are the ones that the report can describe
    labs = [alvinn.run_lab(sets, alvinn.Recipe(schedule=((5, rate),))) for rate in (0.0001, 0.01)]
    pictures = r'base64,[^"]*|<script id="sets".*?</script>'
    first, second = (re.sub(pictures, "", source(lab, tmp_path, worksheet=True)) for lab in labs)
    assert first == second and not re.search(r"fork|one.lane|<pre", first)
    asked = r"<b>Question \d+\.</b>[^<]*"
    assert re.findall(asked, first) == re.findall(asked, source(labs[0], tmp_path))
    assert len(re.findall(asked, first)) == first.count("<textarea") == 9


def test_a_net_with_more_units_than_the_pictures_hold_says_so(sets, tmp_path):
    page = source(alvinn.run_lab(sets, alvinn.Recipe(hidden=40, schedule=BRIEF)), tmp_path)
    assert page.count("first 32 of the 40") == 3 and page.count("first 8 of the 40") == 1


@pytest.mark.parametrize(
    ("two_lane", "cv", "verdict", "means_disagree"),
    [
        ([2, 2, 2], [1, 1, 20], "worse than", True),
        ([1, 1, 20], [2, 2, 2], "better than", True),
        ([5, 5, 5], [1, 1, 1], "worse than", False),
        ([1.02, 1.02, 1.02], [1, 1, 1], "as well as", False),
    ],
)
def test_the_headline_and_the_last_section_agree(lab, two_lane, cv, verdict, means_disagree):
    def missing_by(old, misses):
        return replace(old, directions=old.roads.positions + np.resize(misses, len(old.directions)))

    lab = replace(lab, two_lane=missing_by(lab.two_lane, two_lane), cv=missing_by(lab.cv, cv))
    _, (test, _), (two, _) = headlines(lab)
    said = answers.two_lanes(lab)
    assert f"steers {verdict} on a test road: it misses by {two} steps, against {test}." in said
    assert ("different story" in said) == means_disagree


@pytest.mark.parametrize(
    ("tss", "cv_tss", "verdict"),
    [
        ([3, 2, 1], [3, 2, 4], "it was overfitting"),
        ([3, 2, 5], [3, 2, 4], "not overfitting"),
        ([3, 2, 1], [3, 2, 2.01], "little sign"),
        ([3, 2, 1], [3, 2, 1], "the last epoch"),
    ],
)
def test_overfitting_is_judged_by_both_errors(lab, tss, cv_tss, verdict):
    assert verdict in answers.stopping(replace(lab, training=replace(lab.training, tss=tss, cv_tss=cv_tss)))


def test_images_and_units_have_pythons_numbers(lab):
    assert f"Image {lab.cv.oare.argmin()} has the closest" in answers.bumps(lab)
    probe = replace(lab.sensitivity, agreement=[0.9, None, 0.1, 0.6])
    assert "2 of 4: units 0 and 3." in answers.hidden_units(replace(lab, sensitivity=probe))
