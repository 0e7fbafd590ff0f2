"""The robot as a program sees it, and how to find one."""

from bugbot.robot.robot import Robot

__all__ = ["Robot"]
