"""`bugbot deploy`, through real mpremote to real MicroPython."""

import itertools
import json
import os
import shutil
import sys
import threading
import time
from contextlib import closing, suppress

import pytest

import bugbot
from bugbot.errors import BugBotError
from bugbot.links.serial import open_port
from bugbot_host import board_shell, firmware_files
from bugbot_host import deploy as deploying
from bugbot_host.board_shell import BoardShell
from bugbot_host.deploy import deploy, detect_board, update_files
from bugbot_host.firmware_files import files_for
from bugbot_host.pairing import Network


def put(folder, files):
    for path, data in files.items():
        (folder / path).parent.mkdir(parents=True, exist_ok=True)
        (folder / path).write_bytes(data)


def held(folder):
    return {
        file.relative_to(folder).as_posix(): file.read_bytes() for file in folder.rglob("*") if file.is_file()
    }


@pytest.mark.parametrize("board", ["s3", "p4"])
def test_a_blank_board_becomes_a_robot_that_drives(cli, switch_on, flash, board):
    stock = {"boot.py": b"# This file is executed on every boot\n#import esp\n"}
    put(flash, stock)
    port = switch_on("--blank", "--board", board)
    result = cli("deploy", "--robot", port)

    files = held(flash)
    name = json.loads(files.pop("settings.json"))["name"]
    assert files == {**files_for(board), **stock}
    assert name.startswith("bugbot-") and f"{name} is ready" in result.stdout
    with bugbot.connect(port) as robot:
        assert (robot.name, robot.board) == (name, board)
        robot.forward(50, distance=3)
        assert robot.position()[1] > 2

    before = {file: file.stat().st_mtime_ns for file in flash.rglob("*")}
    assert "already up to date" in cli("deploy", "--robot", port).stdout
    assert {file: file.stat().st_mtime_ns for file in flash.rglob("*")} == before


def test_an_update_keeps_what_is_the_owners(switch_on, flash, caplog):
    calibration = {"version": 1, "name": "ada", "board": "s3", "motor_signs": [1, -1, 1, 1], "min_power": 0.2}
    theirs = {"main_kept_1.py": b"a = 1", "blobs/srom.bin": b"\x03", "bugbot_firmware/my/notes.txt": b"mine"}
    stale = {"bugbot_firmware/core.py": b"1 / 0", "bugbot_firmware/ticks/old.mpy": b"M"}
    starters = {"main.py": firmware_files.MAIN + b"print('and mine')", "boot.py": b"import time\n"}
    put(flash, {**files_for("s3"), **theirs, **stale, **starters, "blobs/vl53l5cx_xtalk.bin": bytes(776)})
    put(flash, {"settings.json": json.dumps(calibration).encode()})
    theirs["wifi.json"] = b"{}"
    put(flash, {"wifi.json": theirs["wifi.json"]})

    done = deploy(switch_on("--blank"))

    files = held(flash)
    assert json.loads(files.pop("settings.json")) == calibration
    kept = {"main_kept_2.py": starters["main.py"], "boot_kept_1.py": starters["boot.py"]}
    assert files == {**files_for("s3"), **theirs, **kept}
    assert all(name in caplog.text for name in kept)
    assert done.name == "ada"
    assert sorted(done.copied) == ["blobs/vl53l5cx_xtalk.bin", "main.py"]


@pytest.mark.parametrize(
    ("old", "kept"), [(b'{"gyro_sign": -1, "min_power": 9, "new": 1}', {"gyro_sign": -1}), (b'{"na\xff', {})]
)
def test_unusable_settings_are_kept_as_a_copy(switch_on, flash, caplog, old, kept):
    put(flash, {**files_for("s3"), "settings.json": old})
    assert deploy(switch_on("--blank"), name="Grace").name == "Grace"
    assert json.loads(held(flash)["settings.json"]) == {"version": 1, "name": "Grace", "board": "s3", **kept}
    assert held(flash)["settings_kept_1.json"] == old
    assert "settings_kept_1.json" in caplog.text


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_settings_saved_by_a_windows_editor_still_name_the_robot(switch_on, flash, encoding):
    text = json.dumps({"version": 1, "name": "ada", "board": "p4"}, indent=2).replace("\n", "\r\n")
    put(flash, {**files_for("p4"), "settings.json": text.encode(encoding)})
    assert deploy(switch_on("--blank", "--board", "p4")).name == "ada"


class CutOffShell(BoardShell):
    """Stops after a number of changes to the board, as a pulled cable would."""

    changes_left = -1

    def call(self, function, *paths):  # every write ends in one of these
        self.changes_left -= 1
        if self.changes_left == -1:
            raise InterruptedError
        super().call(function, *paths)


@pytest.mark.parametrize("old_main", [firmware_files.MAIN, b"print('mine')"], ids=["ours", "theirs"])
def test_a_cut_at_any_step_starts_no_mixture_and_is_mended_by_another_run(switch_on, flash, old_main):
    old = {"main.py": old_main, "bugbot_firmware/a.mpy": b"1", "bugbot_firmware/gone/b.mpy": b"2"}
    new = {"main.py": firmware_files.MAIN, "bugbot_firmware/a.mpy": b"3", "bugbot_firmware/new/c.mpy": b"4"}
    kept = {} if old_main == firmware_files.MAIN else {"main_kept_1.py": old_main}
    with closing(CutOffShell(switch_on("--blank"))) as shell:
        shell.interrupt()
        for cut in itertools.count():
            for entry in flash.iterdir():
                shutil.rmtree(entry) if entry.is_dir() else entry.unlink()
            put(flash, old)
            shell.changes_left = cut
            with suppress(BugBotError, InterruptedError):
                update_files(shell, new, lambda *_: None)
                break
            assert held(flash) == old or "main.py" not in held(flash)
            update_files(shell, new, lambda *_: None)
            assert held(flash) == {**new, **kept}
    assert cut == 7  # main.py away, two removals, a folder, two modules, and main.py back
    assert held(flash) == {**new, **kept}


def test_a_cable_pulled_in_the_middle_of_a_file_then_a_board_that_boots_slowly(switch_on, cable, flash):
    put(flash, {**files_for("s3"), "blobs/bmi270_configuration.bin": b"old"})
    pulls = []

    def meddle(cable, data):
        if len(cable.sent) > 12_000 and not pulls:
            pulls.append(cable.unplug(0.2))
        elif pulls and b"machine.reset()" in cable.sent[-20:] and data.endswith(b"\x04"):
            pulls.append(cable.unplug(2, after=0.2))
        return data

    port = cable(switch_on("--blank"), meddle).port
    with pytest.raises(BugBotError, match=r"writing blobs/bmi270.*again"):
        deploy(port)
    assert "main.py" not in held(flash)
    time.sleep(0.5)
    deploy(port)
    assert len(pulls) == 3
    assert held(flash).keys() - {"settings.json"} == files_for("s3").keys()
    assert held(flash).items() >= files_for("s3").items()


def test_a_file_damaged_on_the_way_is_neither_installed_nor_quoted(
    switch_on, cable, flash, capsys, monkeypatch
):
    for name in ("HOME", "XDG_CONFIG_HOME"):
        monkeypatch.setenv(name, str(flash.parent))
    put(flash, files_for("s3"))
    port = cable(switch_on("--blank"), lambda _, data: data.replace(b"hunter22", b"hunter23")).port
    with pytest.raises(BugBotError, match=r"wifi\.json was damaged") as error:
        deploy(port, network=Network("club", "hunter22"))
    assert not {"wifi.json", "main.py"} & held(flash).keys()
    assert "hunter" not in str(error.value) + str(capsys.readouterr())


def test_a_board_that_goes_silent_during_a_copy_is_given_up_on(switch_on, cable, monkeypatch):
    monkeypatch.setattr(board_shell, "ANSWER_SECONDS", 1)
    port = cable(switch_on("--blank"), lambda cable, data: data * (len(cable.sent) < 12_000)).port
    with pytest.raises(BugBotError, match="went away while writing"):
        deploy(port)


def test_straight_after_a_drive_the_watchdog_does_not_cut_in(switch_on, flash):
    port = switch_on()
    with bugbot.connect(port) as robot:
        robot.forward(50, distance=2)
    pauses = [3]  # longer than the watchdog allows

    def slowly(done):
        if done.doing.startswith("Copying") and pauses:
            time.sleep(pauses.pop())

    assert deploy(port, name="ada", on_progress=slowly).name == "ada"
    assert not pauses


def test_a_program_that_floods_the_port_is_stopped(switch_on, flash):
    put(flash, {**files_for("s3"), "main.py": b"while True: print('raw REPL; CTRL-B to exit >')"})
    assert deploy(switch_on("--blank"), name="ada").name == "ada"


@pytest.mark.parametrize(
    ("module", "name", "value", "message"),
    [
        (deploying, "OLDEST_MICROPYTHON", (9, 0), "needs MicroPython 9.0"),
        (firmware_files, "bytecode_version", lambda: 7, "format 6, but this bugbot writes 7"),
    ],
)
def test_the_wrong_micropython_changes_nothing(switch_on, flash, monkeypatch, module, name, value, message):
    put(flash, {"main.py": b"print('mine')"})
    monkeypatch.setattr(module, name, value)
    with pytest.raises(BugBotError, match=rf"{message}.*docs/flashing\.md"):
        deploy(switch_on("--blank"))
    assert held(flash) == {"main.py": b"print('mine')"}


def test_a_p4_whose_micropython_miscompiles_the_nets_is_refused(switch_on, flash, monkeypatch):
    as_old = board_shell._IDENTITY.replace("sys.implementation.version[:3]", "(1, 27, 0)")
    monkeypatch.setattr(board_shell, "_IDENTITY", as_old)
    with pytest.raises(BugBotError, match=r"1\.27\.0, and needs MicroPython 1\.28"):
        deploy(switch_on("--blank", "--board", "p4"))
    assert not held(flash)


def test_firmware_that_does_not_greet_is_not_called_ready(switch_on, flash, monkeypatch):
    put(flash, files_for("s3"))
    monkeypatch.setattr(deploying, "BOOT_SECONDS", 0.1)
    monkeypatch.setattr(deploying.SerialLink, "greeting_seconds", 1)
    broken = {**files_for("s3"), "bugbot_firmware/core.mpy": b"broken"}
    monkeypatch.setattr(firmware_files, "files_for", lambda board: dict(broken))
    with pytest.raises(BugBotError, match="did not greet"):
        deploy(switch_on("--blank"))


@pytest.mark.skipif(sys.platform == "win32", reason="needs a pty")
@pytest.mark.parametrize("chatter", [b"", b"I (312) motion: idle\r\n"], ids=["silent", "chatty"])
def test_a_board_without_micropython_is_sent_only_control_keys(monkeypatch, chatter):
    monkeypatch.setattr(board_shell, "BOOT_SECONDS", 0.5)
    board, port = os.openpty()
    os.set_blocking(board, False)
    finished = threading.Event()

    def talk():
        while not finished.wait(0.005):
            with suppress(BlockingIOError):
                os.write(board, chatter)

    talker = threading.Thread(target=talk)
    with closing(open_port(os.ttyname(port))):  # leaves the pty raw, so that it does not echo
        talker.start()
    try:
        with pytest.raises(BugBotError, match=r"nothing was changed.*docs/flashing\.md"):
            deploy(os.ttyname(port))
        assert set(os.read(board, 4096)) == set(b"\r\x01\x03")
    finally:
        finished.set()
        talker.join()
        os.close(board)
        os.close(port)


@pytest.mark.parametrize(
    ("machine", "board"),
    [
        ("Seeed XIAO ESP32S3 with ESP32-S3", "s3"),
        ("Generic ESP32S3 module with Octal-SPIRAM with ESP32S3", "s3"),
        ("Generic ESP32P4 module with ESP32P4", "p4"),
    ],
)
def test_the_chip_decides_the_board(machine, board):
    assert detect_board(machine, None) == detect_board(machine, board) == board
    with pytest.raises(BugBotError, match="Leave out --board"):
        detect_board(machine, {"s3": "p4", "p4": "s3"}[board])


def test_an_unknown_chip_is_not_guessed_at():
    with pytest.raises(BugBotError, match="add --board"):
        detect_board("Raspberry Pi Pico with RP2040", None)
    assert detect_board("a custom build", "p4") == "p4"


@pytest.mark.parametrize(
    ("options", "message"),
    [(["--name", "my robot"], "cannot be a robot's name"), (["--name", ""], "name"), ([], "needs no deploy")],
)
def test_mistakes_get_one_message(cli, options, message):
    assert message in cli("deploy", "--robot", "sim", *options, fails=True).stderr
