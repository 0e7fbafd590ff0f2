"""Measures the figures in docs/methods.md. It needs scikit-learn.

    python benchmarks/classifier_figures.py DATA_FOLDER [TABLES_FOLDER]

TABLES_FOLDER has a folder for each table below, which holds learn.csv and test.csv: no header, and the
label last. Origins are GitHub repositories. The recipe was developed on no part of the first three.

gas_drift      data/ in BrechtDewilde1/BDProject, a copy of UCI's Gas Sensor Array Drift. Vergara, Vembu,
               Ayhan, Ryan, Homer and Huerta; the copy states no licence. A row is one gas's 128 features,
               without its concentration. Learnt: batches 1 to 5. Tested: batch 6, which is later months.
chest_tag      data/raw/S1_Dataset in DefKd911/Activity-recognition-with-healthy-older-people-using-a-
               batteryless-wearable-sensor, a copy of UCI's. Torres, Visvanathan and Ranasinghe; CC BY 4.0.
               A row is one reading, without its time. Learnt: trials 1 to 42. Tested: trials 43 to 60.
body_radio     data/AReM in ColeHoward/Activity-Classification, a copy of UCI's AReM. Palumbo, Gallicchio,
               Pucci and Micheli; the copy states no licence. A row is the mean and spread of three radio
               strengths. Learnt: the first 70% of each activity's takes, rounded down. Tested: the rest.
sign_letters   airtlab/An-EMG-and-IMU-Dataset-for-the-Italian-Sign-Language-Alphabet. Pacifici, Sernani,
               Falcionelli, Tomassini and Dragoni; free for research and education. A row is one gesture's
               acceleration and gyro, averaged to 20 moments. Tested: the last 30% of each letter, by time.
radio_paths    IndoorMovement.zip in jbrownlee/Datasets. Bacciu, Barsocchi, Chessa, Gallicchio and Micheli;
               no licence stated, but they ask to be cited. A row is the last 19 moments of one walk's four
               radio strengths. Learnt: groups 1 and 2. Tested: group 3, which is other rooms.
wrist_muscles  aljazfrancic/myo-readings-dataset; MIT. A row is each channel's mean size over 40 samples of
               its file's gesture. Right hands, session 1, by id. Learnt: 8 people. Tested: the next 4.
hand_postures  hand_posture/datasets in STMicroelectronics/stm32ai-modelzoo-services; ST's licence SLA0081.
               A row is a frame's 64 `distance_mm`. Learnt: users 1 to 3. Tested: user 4.
lidar_keys     data/data6.txt in NikodemBartnik/Machine-Learning-Robot; no licence stated. Tested: the last
               30%.

The recipe was also developed on data1.txt to data4.txt of that lidar, on DATA_FOLDER's tables, and on eleven
public tables that are not scored here: sonar, ionosphere, two of room occupancy, Bluetooth beacons, pen
digits, 8x8 digits, BasicMotions, PickupGestureWiimoteZ, GunPoint and JapaneseVowels.
"""

import sys
from pathlib import Path

import numpy as np
from sklearn.ensemble import RandomForestClassifier
from sklearn.neural_network import MLPClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from bugbot.data.table import read_table
from bugbot.learn.classifier import Classifier
from bugbot.learn.net import Array

SEEDS = range(5)
NEW_TABLES = ("gas_drift", "chest_tag", "body_radio")
DEVELOPED_ON = ("sign_letters", "radio_paths", "wrist_muscles", "hand_postures", "lidar_keys")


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


def commonest(labels: Array) -> str:
    names, counts = np.unique(labels, return_counts=True)
    return str(names[counts.argmax()])


def beside_scikit_learn(folder: Path) -> None:
    (x, labels), (new_x, truth) = read(folder / "learn.csv"), read(folder / "test.csv")
    rivals = {
        "bugbot": [Classifier(seed=seed) for seed in SEEDS],
        "MLP": [make_pipeline(StandardScaler(), MLPClassifier(random_state=seed)) for seed in SEEDS],
        "forest": [RandomForestClassifier(random_state=seed) for seed in SEEDS],
    }
    for name, models in rivals.items():
        show(f"{folder.name}, {name}", [np.mean(m.fit(x, labels).predict(new_x) == truth) for m in models])
    print(f"{folder.name}, always guessing: {np.mean(truth == commonest(labels)):.1%}")
    losses = 0
    for seed in SEEDS:
        few = np.sort(np.random.default_rng(seed).choice(len(x), 50, replace=False))
        answers = Classifier(seed=seed).fit(x[few], labels[few]).predict(new_x)
        losses += int(np.sum(answers == truth) < np.sum(truth == commonest(labels[few])))
    print(f"{folder.name}, from 50 random rows: under always guessing {losses} times in {len(SEEDS)}")


if __name__ == "__main__":
    if len(sys.argv) not in (2, 3):
        sys.exit(__doc__)
    accuracy(Path(sys.argv[1]))
    for table in NEW_TABLES + DEVELOPED_ON if len(sys.argv) == 3 else ():
        beside_scikit_learn(Path(sys.argv[2]) / table)
