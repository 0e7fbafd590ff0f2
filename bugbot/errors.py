"""The errors that a user can cause. Each message names the cause and the fix."""

OUT_OF_MEMORY = "This computer ran out of memory. Close other programs, or use less data or a smaller net."


class BugBotError(Exception):
    """A mistake that the user can mend. Commands print its message, without a traceback."""


class RobotConnectError(BugBotError, RuntimeError):
    """The robot cannot be reached, or the link to it was lost."""


class RobotBusyError(BugBotError, RuntimeError):
    """Another program or driver has the robot."""


class NoCameraError(BugBotError, RuntimeError):
    """A picture is needed, and the robot has no camera."""


class NoPiezoError(BugBotError, RuntimeError):
    """The robot cannot make a sound."""


class LackingCallError(BugBotError, NotImplementedError):
    """A program uses one of BugBotLab's calls that bugbot does not have."""


class DataError(BugBotError, ValueError):
    """Samples or a recording cannot be read, written or learnt from."""


class ModelError(BugBotError, ValueError):
    """A model cannot be read, or does not fit what it was given."""


class MemberFileError(BugBotError, RuntimeError):
    """A member's Python file failed. The message names its line."""


class RobotSilentError(RobotConnectError, TimeoutError):
    """The robot, or its range sensor, has said nothing for two seconds."""


class RecordingEndedError(RobotConnectError, EOFError):
    """A recording that is being played back has no more frames."""


class WorldFileError(RobotConnectError, ValueError):
    """The simulator's world is missing or makes no sense."""
