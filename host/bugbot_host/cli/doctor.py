"""`bugbot doctor`: check a robot, and calibrate it."""

import json
import sys
from collections.abc import Sequence
from typing import Literal

import click

from .options import echo_json, json_option, noise_option
from .several import is_several, report_on_each, several_robots_options

_DARK = "It will NOT stop at an edge, so keep it off desks until you run `bugbot doctor --no-dark-floor`."


class PersonAtTerminal:
    """Asks on stderr, so that stdout holds only the report. End of input is no answer."""

    def tell(self, news: str) -> None:
        click.echo(news, err=True)

    def ask(self, question: str) -> str:
        click.echo(question, err=True, nl=False)
        return sys.stdin.readline().strip().lower()

    def agrees(self, question: str) -> bool:
        return self.ask(f"{question} [y/N] ") in ("y", "yes")

    def allows_moving(self, instructions: str) -> bool:
        return self.agrees(f"\n{instructions} May it move now?")

    def which_way(self) -> Literal["left", "right"] | None:
        self.tell("Do not touch the robot. Stand behind where it started, and look at the wall.")
        for _ in range(3):
            answer = self.ask("Does the robot now point to your left or your right? [l/r] ")
            if answer in ("l", "left"):
                return "left"
            if answer in ("r", "right"):
                return "right"
        return None


@click.command("doctor")
@click.option("--calibrate", "wants_calibration", is_flag=True, help="Then calibrate. It asks before moving.")
@click.option(
    "--dark-floor/--no-dark-floor",
    default=None,
    help="Only tell the robot whether its floor is too dark to see. If so, it cannot stop at an edge.",
)
@several_robots_options
@noise_option
@json_option
def command(
    wants_calibration: bool,
    dark_floor: bool | None,
    addresses: tuple[str, ...],
    all_on_usb: bool,
    seed: int | None,
    as_json: bool,
) -> None:
    """Check a robot without moving it, and print a report to paste. Exits with 1 if something is broken.

    \b
    Examples:
      bugbot doctor
      bugbot doctor --calibrate
      bugbot doctor --all
    """
    from bugbot.robot.connect import connect

    from ..doctor.calibration import calibrate
    from ..doctor.checkup import check_up
    from ..doctor.stored import set_dark_floor

    if is_several(addresses, all_on_usb):
        if wants_calibration:
            raise click.UsageError("Calibration needs you beside the robot. Give it one --robot at a time.")
        _check_several(addresses, all_on_usb, seed, dark_floor, as_json)
        return
    person = PersonAtTerminal()
    with connect(next(iter(addresses), None), seed, fall_back=False) as robot:
        if dark_floor is not None:
            set_dark_floor(robot, dark_floor)
            person.tell(_saved(robot.name, dark_floor))
            if not (wants_calibration or as_json):
                return
        report = check_up(robot)
        if not as_json:
            click.echo(report.as_text())
            if not wants_calibration and report.can_calibrate and sys.stdin.isatty() and sys.stdout.isatty():
                wants_calibration = person.agrees("\nCalibrate its motors and sensor now?")
        calibrated = False
        try:
            if wants_calibration:
                calibrated = calibrate(robot, person) is not None
                person.tell("Saved on the robot." if calibrated else "\nNothing was moved or changed.")
            if calibrated:
                report = check_up(robot)
                if not as_json:
                    click.echo("\n" + report.as_text())
        finally:
            if as_json:
                echo_json({**report.as_json(), "calibrated": calibrated})
    if not report.ok:
        sys.exit(1)


def _check_several(
    addresses: Sequence[str], all_on_usb: bool, seed: int | None, dark_floor: bool | None, as_json: bool
) -> None:
    from bugbot.robot.connect import connect
    from bugbot.robot.several import on_each

    from ..doctor.checkup import check_up
    from ..doctor.stored import set_dark_floor

    verdicts = []

    def check(address: str) -> str:
        with connect(address, seed, fall_back=False) as robot:
            if dark_floor is not None:
                set_dark_floor(robot, dark_floor)
                if not as_json:
                    return _saved(robot.name, dark_floor)
            report = check_up(robot)
        verdicts.append(report.ok)
        return json.dumps({**report.as_json(), "error": None}) if as_json else report.as_line()

    if as_json:
        robots = [
            {"ok": False, "address": address, "error": text} if failed else json.loads(text)
            for address, text, failed in sorted(on_each(addresses, all_on_usb, check))
        ]
        verdicts = [bool(robot["ok"]) for robot in robots]
        echo_json({"ok": all(verdicts), "robots": robots})
    else:
        report_on_each(addresses, all_on_usb, check, "NOT checked." if dark_floor is None else "NOT saved.")
    if not all(verdicts):
        sys.exit(1)


def _saved(name: str, dark_floor: bool) -> str:
    return f"Saved on {name}. " + (_DARK if dark_floor else "It stops at an edge again.")
