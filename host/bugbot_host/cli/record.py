"""`bugbot record`: a demonstration drive for a steering net to learn from."""

from pathlib import Path

import click

from bugbot.connection.frame import Frame
from bugbot.progress import Progress

from .options import FILE, Between, flag, robot_options, shown_option, speed_option
from .progress import progress_bar

_DRIVERS = ("keys", "teacher", "clumsy", "none")


def _known_driver(ctx: click.Context, param: click.Parameter, given: str) -> str:
    if given not in _DRIVERS and not given.lower().endswith(".py"):
        raise click.BadParameter(f"{given!r} is not one of {', '.join(_DRIVERS)}, or a .py file.")
    return given


@click.command("record")
@click.argument("out", metavar="OUT.mcap", type=FILE)
@click.option(
    "--driver",
    callback=_known_driver,
    metavar="[keys|teacher|clumsy|none|DRIVER.py]",
    default="keys",
    show_default=True,
    help="keys is you; teacher and clumsy are simulated; none watches another's drive; "
    "a Python file has a driver(frame).",
)
@shown_option("--seconds", Between(0, 4 * 3600, min_open=True), 120, "S", "How long to record.")
@speed_option(80)
@flag("--camera", "Keep the camera's pictures too, to learn to steer by sight.")
@robot_options
def command(
    out: Path, driver: str, seconds: float, speed: float, camera: bool, address: str | None, seed: int | None
) -> None:
    """Record a drive. Ctrl-C ends it early, and keeps what there is.

    \b
    Examples:
      bugbot record drive.mcap --robot sim:track
      bugbot record drive.mcap --driver teacher --robot sim:track
      bugbot record mine.mcap --driver mine.py --robot sim:track
      bugbot record road.mcap --driver teacher --camera --robot sim:road
    """
    from bugbot import pilot
    from bugbot.data.recording.camera_channel import MAX_SECONDS
    from bugbot.files import check_output
    from bugbot.pilot.driver import FileDriver, Watcher
    from bugbot.pilot.teachers import Clumsy, Teacher
    from bugbot.robot.connect import connect, named_address
    from bugbot_host.terminal.keyboard import need_terminal

    check_output(out, "a recording")
    if camera and seconds > MAX_SECONDS:
        raise click.UsageError(
            f"With --camera, --seconds can be {MAX_SECONDS} at most. Make several recordings."
        )
    if driver == "keys":
        need_terminal("Driving by keyboard", "use --driver teacher or --driver clumsy in the simulator")
    elif driver in ("teacher", "clumsy"):
        address = named_address(address) or ("sim:road" if camera else "sim:track")
    drivers = {"teacher": Teacher(speed), "clumsy": Clumsy(speed, seed), "none": Watcher(speed)}
    if driver not in _DRIVERS:
        drivers[driver] = FileDriver(driver, speed)
    with (
        connect(address, seed, fall_back=False, real_time=driver == "keys") as robot,
        robot.open_recording(out, camera) as recording,
    ):
        if driver == "keys":
            from bugbot_host.terminal.drive import record_by_keys

            record_by_keys(robot, recording, seconds, speed)
        else:
            with progress_bar() as show:

                def on_frame(frame: Frame, confidence: float) -> None:
                    recording.add(frame)
                    show(Progress("Recording", frame.time, seconds))

                result = pilot.drive(robot, drivers[driver], seconds, on_frame=on_frame)
            if result.reason != "time":
                click.echo(f"It stopped after {result.seconds:.1f} s, because {result.why}.", err=True)
    click.echo(f"Saved {recording.frames} frames to {out}." if recording.frames else "Nothing was recorded.")
