"""The World list: where the studio's robot can be, and the address that each choice means."""

from pathlib import Path

from bugbot.errors import BugBotError
from bugbot_sim.world_file import ROUGH

from .folder import Folder
from .robot_thread import RobotThread
from .views import View

_WORLDS = (
    "lesson", "track", "track-1", "track-2", "hard-1", "cardboard", "cardboard-1", "cardboard-2",
    "road", "road-1", "road-2",
)  # fmt: skip
_TO_ROUGH, _TO_USUAL = "with a rough robot", "with the usual robot"


def world_list(thread: RobotThread, folder: Folder) -> View:
    """A studio that was started on a robot lists nothing until a program has led it elsewhere."""
    robot, home = thread.robot, thread.home
    choices = [f"back to {home.name}"] if home and robot.address != home.address else []
    if not robot.simulator:
        return {"choices": choices or ([] if home else list(_WORLDS)), "shown": robot.name}
    rough, world = _parts(robot.address)
    choices += [*_WORLDS, *folder.names(".toml"), _TO_USUAL if rough else _TO_ROUGH]
    return {"choices": choices, "shown": Path(world).name + (", rough" if rough else "")}


def go_to(choice: str, thread: RobotThread, folder: Folder) -> None:
    """A rough robot stays rough from world to world."""
    if thread.home and choice == f"back to {thread.home.name}":
        thread.go_home()
        return
    if thread.home and not thread.robot.simulator:
        raise BugBotError("Only the simulator can change its world.")
    rough, world = _parts(thread.robot.address)
    if choice in (_TO_ROUGH, _TO_USUAL):
        rough = choice == _TO_ROUGH
    else:
        world = choice if choice in _WORLDS else str(folder.path(choice, ".toml"))
    thread.switch_to(f"sim:{ROUGH * rough}{world}")


def _parts(address: str) -> tuple[bool, str]:
    world = address.removeprefix("sim:")
    rough = world.lower().startswith(ROUGH)
    return rough, world[len(ROUGH) * rough :]
