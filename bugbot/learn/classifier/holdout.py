"""Splits samples for a fair test. Frames taken moments apart are near copies, so shuffling would flatter."""

from collections.abc import Iterator

import numpy as np

from bugbot.learn.net import Array
from bugbot_firmware.dimensions import FRAME_RATE


def splits(x: Array, classes: Array, takes: Array, count: int) -> Iterator[tuple[Array, Array]]:
    """Up to `count` pairs of (rows to learn from, rows to test on). No row is tested twice.

    A take is held out whole, unless it is some label's only take: then it is cut into blocks, and the
    rows beside a tested block are not learnt from. Nor is any copy of a tested row.
    """
    takes = np.unique(takes, return_inverse=True)[1]
    fold = _deal(classes, takes, count)
    whole_rows = np.ascontiguousarray(x + 0.0).view(f"V{x.shape[1] * x.itemsize}").ravel()
    copy = np.unique(whole_rows, return_inverse=True)[1]
    # Up to a second's frames, but fewer where a label or a take has few to spare.
    gap = np.clip(np.minimum(np.bincount(takes)[takes], np.bincount(classes)[classes]) // 25, 1, FRAME_RATE)
    for number in reversed(range(count)):
        tested = fold == number
        barred = np.isin(copy, copy[tested])
        for step in range(1, gap.max() + 1):
            same_take = takes[step:] == takes[:-step]
            barred[step:] |= same_take & tested[:-step] & (gap[step:] >= step)
            barred[:-step] |= same_take & tested[step:] & (gap[:-step] >= step)
        learnt = np.flatnonzero(~barred)
        if tested.any() and len(np.unique(classes[learnt])) > 1:
            yield learnt, np.flatnonzero(tested)


def takes_per_label(classes: Array, takes: Array) -> Array:
    return np.array([len(np.unique(takes[classes == label])) for label in range(classes.max() + 1)])


def _deal(classes: Array, takes: Array, count: int) -> Array:
    """Give each row a fold, so that every label is spread over the folds."""
    fold = np.zeros(len(classes), int)
    has_one_take = takes_per_label(classes, takes) == 1
    dealt = np.zeros((count, len(has_one_take)))  # rows so far, by fold and label
    by_take = np.split(np.argsort(takes, kind="stable"), np.cumsum(np.bincount(takes))[:-1])
    for rows in sorted(by_take, key=len, reverse=True):
        counts = np.bincount(classes[rows], minlength=len(has_one_take))
        if counts @ has_one_take:
            for label in np.flatnonzero(counts):
                fold[rows[classes[rows] == label]] = np.arange(counts[label]) * count // counts[label]
                dealt[:, label] += counts[label] / count
        else:
            fold[rows] = emptiest = (dealt @ counts).argmin()
            dealt[emptiest] += counts
    return fold
