"""The label in a file's name, for `--labels-from-names`."""

import re
from collections.abc import Sequence
from pathlib import Path

from bugbot.data.cells import quote, tidy_label, unify_labels
from bugbot.errors import DataError

# Edge Impulse saves the label, a dot, and an id of letters and digits, with more after or between.
_DOT_AND_ID = re.compile(r"\.(?:(?=[a-z]*\d+[a-z])[a-z\d]{6,}|[a-f\d]{6,})(?![a-z\d])", re.IGNORECASE)
_DOT = re.compile(r"(?<!\d)\.|\.(?!\d)")  # not a decimal point
_DATE = r"20\d\d[-_.]?[01]\d[-_.]?[0-3]\d|[0-3]?\d[-_.][0-3]?\d[-_.]20\d\d"
_TIME = r"(?:\d\d|\d(?=\D))(?:[-_.:hm ]?\d\d){1,2}(?:[-_.]?\d{3})?(?:[Zs]|\s?[ap]m)?"
_DATE_OR_ID = re.compile(
    rf"(?:^|[ _.-]+)(?:(?:{_DATE})(?:(?: at |[ _T.,-]*){_TIME})?|[0-2]\d([-.:])[0-5]\d\1[0-5]\d"
    r"|(?=[a-f]*\d)[a-f\d]{6,}(?:-[a-f\d]{4,})*)(?![a-z\d])",
    re.IGNORECASE,
)
_TAKE = re.compile(
    r"(?:(?: - | )copy|[ _.-](?:take|run|trial|sample)(?=[ _-]?\d))?[ _.-]*(?:\(?\d+\)?)?$", re.I
)


def label_from_name(path: Path) -> str:
    """rock2.csv, rock_2025-03-01.csv and rock.3f9d2c1e.csv are all takes of "rock"."""
    name = path.stem
    if found := _DOT_AND_ID.search(name, 1):
        return tidy_label(_DOT.split(name[: found.start()])[0] or name)
    name = _DATE_OR_ID.sub("", name).lstrip(" _.") or name
    return tidy_label(_TAKE.sub("", name) or name)


def labels_from_names(paths: Sequence[Path]) -> list[str]:
    """Each file's label, unless names such as near.ada.csv and far.ada.csv leave it in doubt."""
    labels = unify_labels([label_from_name(path) for path in paths])
    starts = [_DOT.split(label)[0] for label in set(labels)]
    if 1 < len(set(starts)) < len(starts):
        path, label = next(pair for pair in zip(paths, labels, strict=True) if _DOT.search(pair[1]))
        raise DataError(
            f"{path}: the label could be {quote(label)}, or just one part of that. For --labels-from-names, "
            "name each file by its label and a number, such as rock2.csv."
        )
    return labels
