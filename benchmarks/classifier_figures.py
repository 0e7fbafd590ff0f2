"""Measures the figures in docs/classifier.md: `python benchmarks/classifier_figures.py DATA_FOLDER`."""

import sys
from pathlib import Path

import numpy as np

from bugbot.data.table import read_table
from bugbot.learn.classifier import Classifier
from bugbot.learn.net import Array

SEEDS = range(5)


def read(*paths: Path, labels_from_names: bool = False) -> tuple[Array, Array]:
    table = read_table(list(paths), labels_from_names=labels_from_names)
    return table.inputs, np.array(table.targets)


def show(name: str, shares: list[float]) -> None:
    print(f"{name}: {np.median(shares):.1%} ({min(shares):.1%} to {max(shares):.1%})")


def lesson(folder: Path) -> None:
    x, labels = read(folder / "lesson.csv")
    rng = np.random.default_rng(0)
    dropped = np.where(np.tile(np.eye(16, dtype=bool), (len(x), 1)), 400, x.repeat(16, axis=0))
    noisy = x.repeat(100, axis=0)
    gone = (noisy == 400) | (rng.random(noisy.shape) < 0.01)
    noisy = np.where(gone, 400, rng.normal(noisy, np.hypot(0.7, 0.03 * noisy)).round())
    models = [Classifier(seed=seed).fit(x, labels) for seed in SEEDS]
    show("lesson, one zone dropped", [np.mean(m.predict(dropped) == labels.repeat(16)) for m in models])
    show("lesson, noisy rows trusted", [np.mean(m.confidence(noisy) >= 0.5) for m in models])
    for top in (400, 100):
        random = rng.integers(0, top + 1, (5000, 16))
        show(f"lesson, random 0-{top} distrusted", [np.mean(m.confidence(random) < 0.5) for m in models])


def last_30_percent(name: str, x: Array, labels: Array, of_each_label: bool) -> None:
    tested = np.zeros(len(x), bool)
    for group in [labels == label for label in set(labels)] if of_each_label else [~tested]:
        rows = np.flatnonzero(group)
        tested[rows[int(0.7 * len(rows)) :]] = True
    models = [Classifier(seed=seed).fit(x[~tested], labels[~tested]) for seed in SEEDS]
    show(name, [np.mean(model.predict(x[tested]) == labels[tested]) for model in models])


def accuracy(folder: Path) -> None:
    lesson(folder)
    for sensors in (24, 4):
        x, labels = read(folder / f"uci_wall/sensor_readings_{sensors}.csv")
        last_30_percent(f"wall following, {sensors} sensors", x, labels, of_each_label=False)
    x, labels = read(*sorted(folder.glob("tof_hands/*.csv")), labels_from_names=True)
    last_30_percent("hand shapes", x, labels, of_each_label=True)
    x, labels = read(folder / "as_saved/wifi_rooms.csv")
    last_30_percent("Wi-Fi rooms", x, labels, of_each_label=True)


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    accuracy(Path(sys.argv[1]))
