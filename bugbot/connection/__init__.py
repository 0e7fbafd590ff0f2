"""The laptop's half of the protocol: one session with a robot, and the frames that it sends."""

from bugbot.connection.connection import Connection

__all__ = ["Connection"]
