"""Donkey Car's recordings, called tubs: a folder of pictures, and a line of JSON about each.

manifest.json has five lines. The fifth lists the catalogs, which hold a record a line, and the records
that were deleted. Before Donkey Car 4, each record was a file, and exclude.json listed the deleted ones.
"""

import json
import logging
import os
import re
import warnings
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from bugbot.errors import DataError

IMAGE, ANGLE = "cam/image_array", "user/angle"
MOST_RECORDS = 100_000  # over an hour at 20 pictures a second
MOST_MEGAPIXELS = 16
MOST_TEXT_BYTES = 64_000_000  # in any one catalog
_LONGEST_JSON = 2_000_000  # bytes in one line; room to list every record as deleted
_OLD_RECORD = re.compile(r"record_(\d+)\.json")
_MEND = "Copy the tub again, or delete those records with Donkey Car's tub editor."
_notice = logging.getLogger("bugbot").warning


@dataclass(frozen=True)
class Record:
    place: str  # its file and line, for messages
    image: Path
    angle: Any  # as the file has it, or None


@dataclass(frozen=True)
class Tub:
    """The records that were not deleted, in order."""

    path: Path
    records: list[Record]

    def angles(self) -> NDArray[np.float64]:
        """The driver's steering for each record."""
        wrong = [r.place for r in self.records if type(r.angle) not in (int, float) or not abs(r.angle) < 1e9]
        if wrong:
            raise DataError(
                f"{self.path}: {ANGLE} is missing or not a number in {self.some(wrong)}. "
                "Delete those records, or record the tub while you steer."
            )
        return np.array([record.angle for record in self.records], float)

    def pictures(self) -> Iterator[NDArray[np.uint8]]:
        """Each record's picture, as (height, width, 3). One at a time, since together they are large."""
        missing = [record.image.name for record in self.records if not record.image.is_file()]
        if missing:
            raise DataError(f"{self.path}: the image is missing for {self.some(missing)}. {_MEND}")
        return (_picture(record.image) for record in self.records)

    def some(self, names: list[str]) -> str:
        listed = ", ".join(names[:5]) + (f" and {len(names) - 5} more" if len(names) > 5 else "")
        return f"{len(names)} of its {len(self.records)} records ({listed})"


def is_tub(path: str | Path) -> bool:
    """Whether this is a tub, or was meant as one: `read_tub` explains a part, an archive or a parent."""
    signs = ("manifest.json", "*.catalog", "record_*.json", "*/manifest.json", "*/meta.json", "tub*.tar.gz")
    path = Path(path)
    if path.is_file():
        return "tub" in path.name.lower() and path.suffix in (".zip", ".tar", ".gz", ".tgz")
    return path.is_dir() and any(any(path.glob(sign)) for sign in signs)


def has_records(folder: Path) -> bool:
    """Whether that very folder is a tub, of either layout."""
    return (folder / "manifest.json").exists() or any(folder.glob("record_*.json"))


def read_tub(path: str | Path) -> Tub:
    folder = Path(path)
    if not folder.is_dir():
        raise DataError(f"{folder} is not a folder. Unpack the tub, and name the folder that it makes.")
    if (folder / "manifest.json").exists():
        entries, images = _catalog_entries(folder), folder / "images"
    elif any(folder.glob("record_*.json")):
        entries, images = _old_entries(folder), folder
    else:
        inner = [found.parent for sign in ("*/manifest.json", "*/meta.json") for found in folder.glob(sign)]
        fix = f"Name a tub inside it, such as {min(inner)}." if inner else "Unpack or copy the whole tub."
        raise DataError(f"{folder} is not a Donkey Car tub, since it has no manifest.json. {fix}")
    records: list[Record] = []
    for place, entry in entries:
        if len(records) == MOST_RECORDS:
            raise DataError(f"{folder} has over {MOST_RECORDS:,} records, which is the limit. Split it up.")
        image = _inside(folder, images, entry.get(IMAGE), f"{folder / place}: {IMAGE}")
        records.append(Record(place, image, entry.get(ANGLE)))
    if not records:
        raise DataError(f"{folder} has no records, or all of them are deleted. Record some driving.")
    return _without_empty_images(Tub(folder, records))


def _without_empty_images(tub: Tub) -> Tub:
    empty = dict.fromkeys(record.image for record in tub.records if _is_empty(record.image))
    kept = [record for record in tub.records if record.image not in empty]
    if not kept:
        raise DataError(f"{tub.path}: every image is an empty file. Copy the tub again.")
    if empty:
        names = [record.image.name for record in tub.records if record.image in empty]
        _notice("%s: the image is empty for %s, so those are left out.", tub.path, tub.some(names))
    return Tub(tub.path, kept)


def _is_empty(path: Path) -> bool:
    """A car that loses power leaves its last files with nothing in them, or only zeros."""
    if not path.is_file():
        return False
    with path.open("rb", buffering=0) as file:
        return not any(file.read(16))


def _catalog_entries(folder: Path) -> Iterator[tuple[str, dict[str, Any]]]:
    manifest = folder / "manifest.json"
    lines = _lines(manifest)
    try:
        contents = _json(lines[4][1])
        names, deleted = [*contents["paths"]], set(contents["deleted_indexes"])
    except (IndexError, KeyError, TypeError):
        raise DataError(
            f"{manifest} is damaged: line 5 should list the paths and deleted_indexes. Copy the tub again."
        ) from None
    catalogs = dict.fromkeys(_inside(folder, folder, name, f"{manifest}: a catalog") for name in names)
    index = -1
    for catalog in (catalog for catalog in catalogs if not catalog.name.startswith("._")):
        lines = _lines(catalog)
        for number, line in lines:
            entry, place = _json(line), f"{catalog.name} line {number}"
            numbered = isinstance(entry, dict) and isinstance(entry.get("_index"), int)
            index = entry["_index"] if numbered else index + 1
            if index in deleted:
                continue
            if isinstance(entry, dict):
                yield place, entry
            elif number == lines[-1][0]:  # the car was switched off in the middle of a line
                _notice("%s is cut short, so it was left out.", folder / place)
            else:
                raise DataError(f"{folder / place} is not a record in JSON. {_MEND}")


def _old_entries(folder: Path) -> Iterator[tuple[str, dict[str, Any]]]:
    exclude = folder / "exclude.json"
    listed = _json(_content(exclude)) if exclude.exists() else []
    if not isinstance(listed, list) or not all(isinstance(index, int) for index in listed):
        raise DataError(f"{exclude} should be a list of record numbers. Mend or remove it.")
    files = {int(found[1]): path for path in folder.iterdir() if (found := _OLD_RECORD.fullmatch(path.name))}
    for index in sorted(files.keys() - listed):
        if _is_empty(files[index]):
            _notice("%s is empty, so it was left out.", files[index])
            continue
        entry = _json(_content(files[index]))
        if not isinstance(entry, dict):
            raise DataError(f"{files[index]} is not a record in JSON. Remove that file.")
        yield files[index].name, entry


def _inside(tub: Path, folder: Path, name: Any, what: str) -> Path:
    """The file that a tub names. A tub from a stranger must not make us open anything outside it."""
    if not isinstance(name, str) or not name.isprintable() or not 0 < len(name) < 250:
        raise DataError(f"{what} is missing, or is not a file's name. {_MEND}")
    path = folder / name
    if Path(name).anchor or not Path(os.path.realpath(path)).is_relative_to(tub.resolve()):
        raise DataError(f"{what} is {name!r}, which leads outside the tub. Copy that file into the tub.")
    return path


def _content(path: Path) -> bytes:
    if not path.is_file():
        raise DataError(f"{path} is missing. Copy the whole tub again.")
    if path.stat().st_size > MOST_TEXT_BYTES:
        raise DataError(f"{path} is over the limit of {MOST_TEXT_BYTES // 10**6} MB. Split the tub up.")
    return path.read_bytes()


def _lines(path: Path) -> list[tuple[int, bytes]]:
    content = _content(path)
    if max(content.count(b"\n"), content.count(b"\r")) > 3 * MOST_RECORDS:
        raise DataError(f"{path} has over {MOST_RECORDS:,} records, which is the limit. Split the tub up.")
    return [(number, line) for number, line in enumerate(content.splitlines(), 1) if line.strip()]


def _json(text: bytes) -> Any:
    """What the text says, or None if it is not JSON."""
    try:
        return json.loads(text) if len(text) <= _LONGEST_JSON else None
    except (ValueError, RecursionError):
        return None


def _picture(path: Path) -> NDArray[np.uint8]:
    from PIL import Image

    too_large = DataError(f"{path} is over the limit of {MOST_MEGAPIXELS} megapixels. Shrink the images.")
    try:
        with warnings.catch_warnings(action="ignore"), Image.open(path, formats=("JPEG", "PNG")) as picture:
            if picture.width * picture.height <= MOST_MEGAPIXELS * 10**6:
                picture.draft("RGB", (160, 120))  # a large JPEG is quicker to unpack at a smaller size
                return np.asarray(picture.convert("RGB"))
    except Image.DecompressionBombError:
        raise too_large from None
    except (OSError, SyntaxError, ValueError) as error:
        raise DataError(f"{path} is damaged, or is not a JPEG or PNG picture. {_MEND}") from error
    raise too_large
