"""The figures in docs/methods.md: medians of 5 seeds, on real images that training never saw.

python benchmarks/image_figures.py alvinn_data.mat path/to/tub
"""

import argparse
import time
from pathlib import Path
from typing import Any

import numpy as np

from bugbot.learn.data_set import DataSet, read_file
from bugbot.learn.image_steering import RECIPES, ImageSteering

SEEDS = range(5)


def error(model: ImageSteering, images: DataSet) -> float:
    return float(np.abs(model.predict(images.rows) - images.answers).mean())


def trusted(model: ImageSteering, images: DataSet) -> float:
    return float(np.mean(model.confidence(images.rows) >= 0.5))


def mat_figures(sets: list[DataSet], **options: Any) -> dict[str, float]:
    train, cv, two_lane = sets
    model = ImageSteering(source="mat", **options).fit(train.rows, train.answers, desired=train.desired)
    return {
        "CV mean error": error(model, cv),
        "CV images trusted": trusted(model, cv),
        "two-lane images doubted": 1 - trusted(model, two_lane),
    }


def tub_figures(tub: DataSet, **options: Any) -> dict[str, float]:
    cut = round(0.7 * len(tub.rows))
    started = time.process_time()
    model = ImageSteering(source="tub", **options).fit(tub.rows[:cut], tub.answers[:cut])
    seconds = time.process_time() - started
    rest = tub[cut:]
    return {
        "tub mean error, last 30%": error(model, rest),
        "tub images trusted": trusted(model, rest),
        "CPU seconds for one fit on the tub": seconds,
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("mat", type=Path)
    parser.add_argument("tub", type=Path)
    paths = parser.parse_args()
    sets, tub = (
        [read_file(paths.mat, mat_set=name) for name in ("train", "cv", "two-lane")],
        read_file(paths.tub),
    )
    for recipe in RECIPES:
        runs = [
            mat_figures(sets, recipe=recipe, seed=seed) | tub_figures(tub, recipe=recipe, seed=seed)
            for seed in SEEDS
        ]
        for name in runs[0]:
            low, middle, high = np.quantile([run[name] for run in runs], [0, 0.5, 1])
            print(f"{recipe}: {name}: {middle:.3f} ({low:.3f} to {high:.3f})")


if __name__ == "__main__":
    main()
