"""The report that `bugbot demo` ends with."""

from dataclasses import replace
from pathlib import Path

from bugbot.pictures.runs import path_on_map
from bugbot_host.demo import Demo

from . import classifier, page, steering


def save(demo: Demo, path: Path) -> None:
    held_out, lap = demo.classifier.held_out, demo.lap
    assert held_out  # the demo collects plenty
    labelled_right = replace(demo.classifier, suspects=[])  # geometry makes no slips
    collect, train_classifier, record, train_steering, drive = map(page.command, demo.commands)
    page.save(
        path,
        "A robot that learns",
        page.paragraph(
            "A simulated BugBot has just learnt to name what it sees, and to steer. Its only eyes are 16 "
            "distance readings. Each step below starts with its command, which you can run yourself."
        ),
        page.side_by_side(
            page.score(f"{held_out.accuracy:.0%}", "right, in places it had not seen"),
            page.score(f"{lap.laps:.1f} laps", "of a cardboard track it had not seen"),
            page.score(str(lap.contacts), "walls touched"),
        ),
        page.section(
            "1. Collect samples",
            collect,
            page.paragraph(
                f"The robot was put down in {sum(demo.classifier.counts.values())} places in an arena. In "
                "each, it saved its 16 readings with a label for what lay ahead."
            ),
        ),
        page.section("2. Train a classifier", train_classifier, *classifier.describe(labelled_right)),
        page.section(
            "3. Record a drive",
            record,
            page.paragraph(
                "A teacher that can see the whole map drove for two minutes. The recording holds only what "
                "the robot sensed and did."
            ),
        ),
        page.section(
            "4. Train a steering net",
            train_steering,
            page.paragraph("A good driver never shows how to get out of trouble, so the net needs more."),
            *steering.describe(demo.steering),
        ),
        page.section(
            "5. Let it drive",
            drive,
            page.picture(
                path_on_map(lap.world, lap.path, lap.path[lap.touching]),
                f"The net's path on a cardboard track that it had never seen. It covered "
                f"{lap.distance:.0f} cm, on average {lap.offset:.1f} cm from the middle, with noisy sensors "
                "and uneven motors.",
            ),
        ),
    )
