"""Checks that only listen. Nothing here moves the robot."""

import platform
import statistics
from importlib.metadata import version
from typing import Any

import numpy as np
from numpy.typing import NDArray

from bugbot.connection.frame import Frame
from bugbot.robot import Robot
from bugbot.robot.advice import DARK_FLOOR
from bugbot_firmware import messages
from bugbot_firmware.dimensions import FRAME_RATE, GRID_SIDE, NO_RETURN
from bugbot_firmware.motion import shortest_turn
from bugbot_firmware.safety import MAT_ROW
from bugbot_sim.geometry import Floats, Ints

from .report import Finding, Report, Verdict
from .sight import MAT_RANGES, steady_grid
from .stored import fetch_health, fetch_settings, has_chips

_START_SECONDS = 20.0  # the range sensor needs 8 s on a slow bus, and may need a second try
_WATCH_SECONDS = 2.0
_PINGS = 10
_MOST_DRIFT = 1.0  # degrees a second

_RESTART = "Switch the robot off and on."
_BUSY_LINK = "Close other programs and plug straight into the laptop, or move nearer to the Wi-Fi."
_CHIP_TROUBLE = {
    "no chip": ("nothing answers at its address", "Switch off, then press its plug or board firmly home."),
    "no blob": ("its start-up file is missing or damaged", "Run `bugbot deploy`."),
    "no memory": ("the board ran out of memory starting it", f"Run `bugbot deploy`. {_RESTART}"),
    "stalled": ("it started, then stopped sending", f"Charge the battery. {_RESTART}"),
    "starting": (f"not ready after {_START_SECONDS:g} s", _RESTART),
    "failed": ("it answers, but does not work", f"{_RESTART} If that does not help, check its wires."),
}


def check_up(robot: Robot) -> Report:
    """Takes about three seconds, or longer if the chips are still starting."""
    about = {
        "robot": robot.name,
        "address": robot.address,
        "board": str(robot.connection.greeting.get("board")),
        "laptop": f"bugbot {version('bugbot')}, Python {platform.python_version()}, {platform.system()}",
    }
    with robot.ignoring_pauses():
        if has_chips(robot):
            _wait_for_chips(robot)
        reports = _watch(robot)
        health = fetch_health(robot) if has_chips(robot) else {}
        settings = fetch_settings(robot) if health and not health["settings_error"] else None
        latency = _latency(robot)

    findings = [_settings(health["settings_error"])] if health else []
    findings += [_chip(name, **chip) for name, chip in sorted(health.get("chips", {}).items())]
    if all(finding.verdict != "broken" for finding in findings):
        findings += [Finding(part, "broken", "not working", _RESTART) for part in reports[-1].faults]
    frames = list({report.sequence: report for report in reports if report.ranges_delay < 0.5}.values())
    frames = [frame for frame in frames if frame.sequence]
    findings.append(_frame_rate(frames))
    if len(frames) >= 5:
        grid = steady_grid(frames)
        findings += [_dead_zones(frames), _mat(grid[MAT_ROW])]
    if reports[-1].dark_floor and settings:
        fix = "Before it goes on a desk, run `bugbot doctor --no-dark-floor`."
        findings.append(Finding("edges", "warning", "set for a dark floor, so it will not stop at one", fix))
    elif not (reports[-1].stops_at_edges or reports[-1].dark_floor):
        findings.append(Finding("firmware", "broken", "too old to stop at an edge", "Run `bugbot deploy`."))
    if "gyro" not in reports[-1].faults:
        findings.append(_drift(reports[0], reports[-1]))
    findings += [latency, _battery(reports[-1], health.get("volts"), health.get("rough_volts", False))]
    if any(any(report.motors) for report in reports):
        fix = "Let it come to rest, and run `bugbot doctor` again."
        findings.append(Finding("motion", "warning", "it was driving, so these checks mean little", fix))
    if reports[-1].untethered:
        detail = "it holds one, so a hand before its sensor starts it driving"
        findings.append(Finding("net", "warning", detail, f"{_RESTART} It then forgets the net."))
    if reports[-1].latched:
        findings.append(Finding("stop", "warning", "the emergency stop is on", f"{_RESTART} Or call arm()."))
    if health.get("micropython"):
        about["micropython"] = f"{health['micropython']}, {health['free_memory']} bytes free"
    return Report(about, findings, settings)


def _wait_for_chips(robot: Robot) -> None:
    give_up_at = robot.clock() + _START_SECONDS
    while robot.clock() < give_up_at:
        if all(chip["state"] != "starting" for chip in fetch_health(robot)["chips"].values()):
            return
        robot.connection.wait_until(lambda: False, 0.5)


def _watch(robot: Robot) -> list[Frame]:
    """Every report for a while. They keep coming even when the range sensor has failed."""
    connection = robot.connection
    connection.refresh()
    reports, end = [connection.frame], connection.link.now() + _WATCH_SECONDS
    while connection.link.now() < end:
        connection.refresh(connection.frame_made_at)
        reports.append(connection.frame)
    return reports


def _chip(name: str, state: str, retries: int = 0, **_: Any) -> Finding:
    if state != "ok":
        cause, fix = _CHIP_TROUBLE.get(state, _CHIP_TROUBLE["failed"])
        return Finding(name, "broken", f"{state}: {cause}", fix)
    if retries:
        fix = "A few are harmless. If the count keeps growing, check its wires."
        return Finding(name, "warning", f"working, but {retries} transfers had to be repeated", fix)
    return Finding(name, "ok", "working")


def _frame_rate(frames: list[Frame]) -> Finding:
    if len(frames) < 2 or frames[-1].time <= frames[0].time:
        return Finding("frame rate", "broken", "no frames from the range sensor", _RESTART)
    rate = (len(frames) - 1) / max(frames[-1].time - frames[0].time, _WATCH_SECONDS - 2 / FRAME_RATE)
    detail = f"{rate:.1f} frames a second, of {FRAME_RATE}"
    if rate >= 13:
        return Finding("frame rate", "ok", detail)
    frames_were_lost = frames[-1].sequence - frames[0].sequence >= len(frames)
    verdict: Verdict = "warning" if rate >= 8 else "broken"
    return Finding("frame rate", verdict, detail, _BUSY_LINK if frames_were_lost else _RESTART)


def _dead_zones(frames: list[Frame]) -> Finding:
    """A zone that sees nothing may just be looking at nothing, so its neighbours are the witnesses."""
    sees = (np.array([frame.grid for frame in frames]) < NO_RETURN).any(axis=0).reshape(GRID_SIDE, -1)
    if not sees.any():
        fix = "Stand it on the mat, and peel off any film or tape on the sensor."
        return Finding("dead zones", "broken", "no zone sees anything", fix)
    witnesses, neighbours = _count_neighbours(sees), _count_neighbours(np.ones_like(sees))
    dead = ~sees & (witnesses == neighbours)
    doubtful = ~sees & (witnesses >= 3)
    if not (dead | doubtful).any():
        detail = f"none: {sees.sum()} of {sees.size} zones see something"
        return Finding("dead zones", "ok", detail + ("" if sees.all() else ", and the rest face open space"))
    zones = np.argwhere(dead | doubtful)
    where = ", ".join(f"zone {row * GRID_SIDE + col} (row {row}, column {col})" for row, col in zones)
    fix = "Wipe the sensor, and check again 25 cm from a tall wall. If it stays, replace the sensor."
    return Finding("dead zones", "broken" if dead.any() else "warning", f"no return in {where}", fix)


def _count_neighbours(marked: NDArray[np.bool_]) -> Ints:
    padded = np.pad(marked.astype(int), 1)
    return np.asarray(padded[:-2, 1:-1] + padded[2:, 1:-1] + padded[1:-1, :-2] + padded[1:-1, 2:])


def _mat(row: Floats) -> Finding:
    expected = MAT_RANGES[MAT_ROW]
    if np.mean(abs(row / expected - 1) < 0.15) > 0.6:
        return Finding("mat", "ok", f"row {MAT_ROW} meets it at {np.nanmedian(row):.0f} cm")
    fix = "Stand it on the mat with 25 cm clear ahead. If this stays, run `bugbot doctor --calibrate`."
    if np.isnan(row).all():
        fix += f" {DARK_FLOOR}"
    return Finding("mat", "warning", f"row {MAT_ROW} does not meet it at {expected:.0f} cm", fix)


def _drift(first: Frame, last: Frame) -> Finding:
    drift = abs(shortest_turn(last.heading - first.heading)) / _WATCH_SECONDS
    detail = f"{drift:.2f} degrees a second"
    if drift <= _MOST_DRIFT:
        return Finding("gyro drift", "ok", detail)
    return Finding("gyro drift", "warning", detail, f"{_RESTART} Keep it still while it starts.")


def _latency(robot: Robot) -> Finding:
    link, trips = robot.connection.link, []
    for _ in range(_PINGS):
        sent_at = link.now()
        robot.connection.request(messages.PING)
        trips.append(1000 * (link.now() - sent_at))
    usual = statistics.median(trips)
    detail = f"{usual:.0f} ms there and back, {max(trips):.0f} ms at worst"
    if usual <= 80:
        return Finding("latency", "ok", detail)
    return Finding("latency", "warning" if usual <= 250 else "broken", detail, _BUSY_LINK)


def _battery(report: Frame, volts: float | None, is_rough: bool) -> Finding:
    detail = f"{report.battery}%" + ("" if volts is None else f", {volts:.2f} V")
    if is_rough:
        detail += ", but this chip's ADC has no calibration and may be 0.2 V out"
    if report.battery_flat:
        return Finding("battery", "broken", f"flat ({detail}), so it will not drive", "Charge it.")
    if report.battery_low:
        return Finding("battery", "warning", f"low ({detail})", "Charge it soon.")
    if is_rough:
        return Finding("battery", "warning", detail, "It can drive. Charge it before each evening.")
    return Finding("battery", "ok", detail)


def _settings(error: str | None) -> Finding:
    if error:
        detail = f"{error}, so it will not drive"
        return Finding("settings", "broken", detail, "Run `bugbot deploy`, then `bugbot doctor --calibrate`.")
    return Finding("settings", "ok", "read without trouble")
