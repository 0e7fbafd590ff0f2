"""The folder that stands for a virtual robot's flash memory."""

import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

from bugbot.files import write_whole
from bugbot_firmware import settings

from ..firmware_files import blobs_for, files_for


@contextmanager
def flash_folder(
    folder: str | Path | None, board: str, *, program: bool, blank: bool = False
) -> Iterator[Path]:
    """`folder`, or a temporary one. No file in it is ever replaced.

    A folder with blobs or a main.py is a board in use, and stays as it is, gaps and all. Any other gets
    the blobs and settings, and the firmware too if `program`.
    """
    # A driver that is still starting holds its blob open, and Windows will not delete an open file.
    with tempfile.TemporaryDirectory(prefix="bugbot-flash-", ignore_cleanup_errors=True) as temporary:
        flash = Path(folder or temporary).resolve()
        flash.mkdir(parents=True, exist_ok=True)
        if not blank and not (flash / ("main.py" if program else "blobs")).exists():
            _fill(flash, files_for(board) if program else blobs_for(board))
        if not blank and not (flash / settings.FILE).exists():
            settings.save({**settings.DEFAULTS, "board": board}, str(flash / settings.FILE))
        yield flash


def _fill(flash: Path, files: dict[str, bytes]) -> None:
    """All or nothing, as a folder that a full disk left with gaps would pass for a board in use."""
    with ExitStack() as undo:
        for name, data in files.items():
            for folder in reversed((flash / name).parents):
                if not folder.exists():
                    folder.mkdir()
                    undo.callback(folder.rmdir)
            if not (flash / name).exists():
                write_whole(flash / name, data)
                undo.callback((flash / name).unlink)
        undo.pop_all()
