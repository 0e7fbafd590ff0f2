"""The files that go on a robot."""

import subprocess

import mpy_cross
import pytest

from bugbot.errors import BugBotError
from bugbot_host import firmware_files
from bugbot_host.firmware_files import BLOBS, blobs_for, compile_module, files_for


def test_each_board_gets_the_blobs_of_its_own_chips():
    sizes = {path: len(data) for path, data in blobs_for("s3").items() if path.endswith(".bin")}
    assert sorted(sizes.values()) == [40, 776, 972, 8192, 86016]
    assert blobs_for("s3").keys() - blobs_for("p4").keys() == {"blobs/bmi270_configuration.bin"}
    assert b"STMicroelectronics" in blobs_for("p4")["blobs/NOTICE.txt"]


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"sha256": "0" * 64}, "not the expected file"),
        ({"package": "absent"}, "missing"),
        ({"path": "x"}, "missing"),
    ],
)
def test_a_wrong_or_missing_blob_is_refused(monkeypatch, change, message):
    name = "vl53l5cx_xtalk.bin"
    monkeypatch.setitem(BLOBS, name, BLOBS[name]._replace(**change))
    with pytest.raises(BugBotError, match=message):
        files_for("s3")


def test_compiling_repeats_exactly_so_that_unchanged_files_are_not_copied_again():
    first = files_for("s3")
    firmware_files.compile_module.cache_clear()
    assert files_for("s3") == first
    assert "bugbot_firmware/core.mpy" in first
    assert "bugbot_firmware/core.py" in files_for("s3", compiled=False)


@pytest.mark.parametrize("decorator", ["", "@micropython.viper\n", "@micropython.native\n"])
def test_modules_run_on_a_processor_that_is_neither_boards(micropython, tmp_path, decorator):
    source = f"import micropython\n{decorator}def double(x: int) -> int:\n    return 2 * x\n"
    path, data = compile_module("sums.py", source.encode())
    (tmp_path / path).write_bytes(data)
    command = [micropython, "-c", "import sums; print(sums.double(21))"]
    assert subprocess.run(command, cwd=tmp_path, capture_output=True, timeout=10).stdout == b"42\n"


@pytest.mark.parametrize(("board", "processor"), [("s3", "xtensawin"), ("p4", "rv32imc")])
def test_what_goes_as_source_compiles_for_the_boards_own_processor(tmp_path, board, processor):
    sources = {path: data for path, data in files_for(board).items() if path.endswith(".py")}
    assert "bugbot_firmware/drivers/vl53l5cx_frame.py" in sources
    for path, data in sources.items():
        (tmp_path / "module.py").write_bytes(data)
        assert mpy_cross.run(f"-march={processor}", "module.py", cwd=tmp_path).wait() == 0, path


def test_a_module_that_does_not_compile_is_named_with_its_line():
    with pytest.raises(BugBotError, match=r"(?s)broken\.py.*line 2"):
        compile_module("broken.py", b"a = 1\nb = = 2\n")
