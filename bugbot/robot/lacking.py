"""BugBotLab's calls that bugbot does not have. Using one says so, where Python would suspect a typo."""

from collections.abc import Callable
from typing import NoReturn

from bugbot.errors import LackingCallError

_NEEDS = {
    "the gripper and kicker": ("gripper", "kick", "holding"),
    "the radio between robots": ("send", "messages"),
    "the robot's own vision": (
        "set_cv", "apriltags", "marker_tags", "robot_tags", "blobs", "line", "edges", "faces",
        "camera_suspend", "camera_resume",
    ),
}  # fmt: skip


def _stand_in(name: str, part: str) -> Callable[..., NoReturn]:
    message = (
        f"bugbot lacks {name}(), as it does not support {part}. Take that call out, or run this program "
        "with BugBotLab's own software."
    )

    def call(*arguments: object, **named: object) -> NoReturn:
        raise LackingCallError(message)

    call.__name__ = call.__qualname__ = name
    call.__doc__ = message
    return call


CALLS = {name: _stand_in(name, part) for part, names in _NEEDS.items() for name in names}
