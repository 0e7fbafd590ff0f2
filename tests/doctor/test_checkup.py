import json

import pytest
from click.testing import CliRunner

from bugbot import pilot
from bugbot.robot import usb
from bugbot_host.cli import main
from bugbot_host.doctor.checkup import check_up


def problems(report):
    return {found.check: found for found in report.findings if found.verdict != "ok"}


@pytest.mark.parametrize("board", ["s3", "p4"])
def test_a_sound_robot_passes_and_never_moves(plug_in, board):
    robot = plug_in(board)
    report = check_up(robot)
    assert report.ok and not problems(report)
    assert {chip.name for chip in robot.connection.link.board.chips.values()} <= {
        found.check.split()[0] for found in report.findings
    }
    assert robot.simulator.pose == (50, 71, 0)


@pytest.mark.parametrize(
    ("board", "fault", "check", "verdict", "words"),
    [
        ("s3", "dead-chip=VL53L5CX", "VL53L5CX", "broken", "no chip"),
        ("s3", "dead-chip=BMI270", "BMI270", "broken", "no chip"),
        ("s3", "dead-chip=PCA9685", "PCA9685", "broken", "no chip"),
        ("p4", "dead-chip=BNO055", "BNO055", "broken", "no chip"),
        ("p4", "stalled-sensor", "VL53L5CX", "broken", "stalled"),
        ("s3", "dead-zone=35", "dead zones", "broken", "row 4, column 3"),
        ("p4", "dead-zone=63", "dead zones", "broken", "row 7, column 7"),
        ("s3", "dead-zone", "dead zones", "warning", "row 2, column 3"),
        ("s3", "flat-battery", "battery", "broken", "flat"),
        ("p4", "low-battery", "battery", "warning", "low"),
        ("p4", "uncalibrated-adc", "battery", "warning", "no calibration"),
        ("s3", "upside-down-sensor", "mat", "warning", "does not meet"),
        ("s3", "turned-sensor", "mat", "warning", "does not meet"),
        ("p4", "tilted-sensor", "mat", "warning", "does not meet"),
        ("p4", "flaky-bus", "VL53L5CX", "warning", "repeated"),
    ],
)
def test_each_fault_is_named_with_a_fix(plug_in, board, fault, check, verdict, words):
    report = check_up(plug_in(board, [fault]))
    found = problems(report)[check]
    assert found.verdict == verdict and words in found.detail
    assert report.ok == (verdict == "warning")
    assert found.fix in report.as_text()


def test_a_missing_blob_is_not_taken_for_a_missing_chip(plug_in, tmp_path):
    robot = plug_in()
    (tmp_path / "s3/blobs/vl53l5cx_firmware.bin").unlink()
    found = problems(check_up(robot))["VL53L5CX"]
    assert "no blob" in found.detail and "bugbot deploy" in found.fix


@pytest.mark.parametrize("text", ["{", "{}", '{"board": "s3", "min_power": 7}'])
def test_damaged_settings_are_reported_first(plug_in, tmp_path, text):
    plug_in().close()
    (tmp_path / "s3/settings.json").write_text(text, encoding="utf-8")
    report = check_up(plug_in())
    assert report.obstacles[0].check == "settings" and not report.can_calibrate


def test_no_memory_is_told_apart_too(plug_in, monkeypatch):
    robot = plug_in()

    def run_out(data):
        raise MemoryError

    monkeypatch.setattr(robot.connection.link.board.chips[0x29], "write", run_out)
    assert "no memory" in problems(check_up(robot))["VL53L5CX"].detail


def test_a_slow_link_is_reported(plug_in, monkeypatch):
    robot = plug_in()
    link = robot.connection.link
    send = link.send
    waiting = []
    receive = link.receive

    def receive_after_sending_what_is_due(timeout):
        while waiting and waiting[0][0] <= link.now():
            send(waiting.pop(0)[1])
        return receive(min(timeout, 0.01))

    monkeypatch.setattr(link, "send", lambda data: waiting.append((link.now() + 0.12, data)))
    monkeypatch.setattr(link, "receive", receive_after_sending_what_is_due)
    assert {"latency", "frame rate"} <= set(problems(check_up(robot)))


def test_the_command_checks_the_plain_simulator(cli):
    assert "Nothing is broken." in cli("doctor", "--robot", "sim").stdout
    report = json.loads(cli("doctor", "--robot", "sim:track", "--seed", 1, "--json").stdout)
    assert report["ok"] and report["settings"] is None and not report["calibrated"]
    assert {"frame rate", "dead zones", "latency", "battery"} <= {each["check"] for each in report["checks"]}
    assert "nothing to calibrate" in cli("doctor", "--robot", "sim", "--calibrate", fails=True).stderr


def test_the_simulator_is_never_a_fall_back(monkeypatch):
    monkeypatch.delenv("BUGBOT_ROBOT")
    monkeypatch.setattr("bugbot.robot.usb.candidate_ports", list)
    result = CliRunner().invoke(main, ["doctor"])
    assert result.exit_code == 1 and "--robot sim" in result.output and "frame rate" not in result.output


def test_doctor_and_list_say_when_a_hand_could_start_it(plug_in, steering_model, monkeypatch):
    robot = plug_in()
    monkeypatch.setattr(usb, "candidate_ports", lambda: [usb.Port("COM5", False)])
    monkeypatch.setattr(usb, "SerialLink", lambda device: robot.connection.link)
    assert not problems(check_up(robot))
    pilot.untether(robot, steering_model)
    assert "a hand" in problems(check_up(robot))["net"].detail
    assert "a hand" in CliRunner().invoke(main, ["list"]).stdout


def test_the_notice_of_a_low_battery_names_the_robot(plug_in, caplog):
    robot = plug_in("p4", ["low-battery"])
    check_up(robot)
    robot.status()
    assert f"{robot.name}'s battery is low" in caplog.text
