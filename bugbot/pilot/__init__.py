"""Drivers, and the two loops that run them: one on a robot, and one on a simulated fleet."""

from bugbot.pilot.driver import MOVES, Decision, Driver
from bugbot.pilot.loop import DriveResult, drive
from bugbot.pilot.untethered import untether

__all__ = ["MOVES", "Decision", "DriveResult", "Driver", "drive", "untether"]
