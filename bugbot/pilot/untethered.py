"""Leaving a net on the robot, to drive with no laptop. The firmware's untethered.py has the rules."""

from binascii import crc32
from typing import Any

from bugbot.connection.frame import printable
from bugbot.connection.transfers import upload
from bugbot.errors import BugBotError, ModelError
from bugbot.robot import Robot, advice
from bugbot.robot.arguments import number
from bugbot_firmware import messages

_REFUSALS = advice.REFUSALS | {
    "emergency stop": "the emergency stop is on. Call arm(), or run `bugbot stop --release`",
    "dark floor": "it is set for a dark floor, where it cannot see edges or tell that it has been lifted. "
    "Use a lighter mat. Then run `bugbot doctor --no-dark-floor`",
}


def untether(robot: Robot, model: Any, seconds: float = 30, speed: float = 50) -> None:
    """Get the robot ready. It moves only when a hand starts it, and then for that long each time."""
    seconds, speed = number("seconds", seconds), number("speed", speed, 0, 100)
    if not 0.1 <= seconds <= messages.LONGEST_UNTETHERED:
        raise BugBotError(
            f"With no laptop, a robot drives for {messages.LONGEST_UNTETHERED} seconds at the most. "
            f"Give --seconds from 0.1 to {messages.LONGEST_UNTETHERED}."
        )
    if getattr(model, "kind", None) != "steering":
        raise ModelError("Only a steering net can drive untethered. Make one with `bugbot train steering`.")
    model.make_driver(speed, {}, True)  # which refuses one that cannot run on board
    if faults := robot.status().faults:
        raise BugBotError(
            f"The robot's {faults[0]} does not work, so it cannot drive alone. Run `bugbot doctor`."
        )
    packed, connection = model.pack(), robot.connection
    upload(connection, messages.NET, packed)
    connection.refresh()
    status, reason = connection.request(
        messages.UNTETHER, crc32(packed), round(speed * 100), round(seconds * 10)
    )
    if status == messages.UNKNOWN:
        raise BugBotError("This robot's firmware is too old to drive untethered. Run `bugbot deploy`.")
    if status != messages.DONE:
        raise BugBotError(f"The robot will not drive: {_REFUSALS.get(printable(reason), printable(reason))}.")
    _wait_for_a_report(robot)


def call_off(robot: Robot) -> None:
    """Stop the robot, and have it forget that it may drive alone. A stop only makes it wait for a hand."""
    robot.connection.refresh()
    robot.connection.request(messages.DRIVE, 0, 0, 0, 0)  # any motion does that, even one that is refused
    _wait_for_a_report(robot)


def _wait_for_a_report(robot: Robot) -> None:
    """So that a frame's `untethered` is true to what we have just done."""
    robot.connection.refresh(robot.connection.link.now())
