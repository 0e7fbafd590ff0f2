"""`bugbot record`: a demonstration drive for a steering net to learn from."""

from contextlib import ExitStack
from pathlib import Path

import click

from .options import FILE, SPEED, Between, robot_options
from .progress import progress_bar


@click.command("record")
@click.argument("out", metavar="OUT.mcap", type=FILE)
@click.option(
    "--driver",
    type=click.Choice(["keys", "teacher", "clumsy", "none"]),
    default="keys",
    show_default=True,
    help="keys is you; teacher and clumsy are simulated; none watches another's drive.",
)
@click.option(
    "--seconds", type=Between(0, 4 * 3600, min_open=True), default=120, show_default=True, metavar="S"
)
@click.option("--speed", type=SPEED, default=80, show_default=True, metavar="P", help="Percent.")
@click.option("--camera", is_flag=True, help="Keep the camera's pictures too, to learn to steer by sight.")
@robot_options
def command(
    out: Path, driver: str, seconds: float, speed: float, camera: bool, address: str | None, seed: int | None
) -> None:
    """Record a drive. Ctrl-C ends it early, and keeps what there is.

    \b
    Examples:
      bugbot record drive.mcap --robot sim:track
      bugbot record drive.mcap --driver teacher --robot sim:track
      bugbot record road.mcap --driver teacher --camera --robot sim:road
    """
    from bugbot.camera import need_camera
    from bugbot.connecting import connect, named_address
    from bugbot.data.camera_channel import MAX_SECONDS
    from bugbot.data.recording_writer import RecordingWriter, refuse_existing
    from bugbot.drivers import Clumsy, Teacher
    from bugbot.frame import Frame
    from bugbot.recorder import record
    from bugbot_host.terminal.keyboard import need_terminal

    refuse_existing(out)
    if camera and seconds > MAX_SECONDS:
        raise click.UsageError(
            f"With --camera, --seconds can be {MAX_SECONDS} at most. Make several recordings."
        )
    if driver == "keys":
        need_terminal("Driving by keyboard", "use --driver teacher or --driver clumsy in the simulator")
    elif driver != "none":
        address = named_address(address) or ("sim:road" if camera else "sim:track")
    with ExitStack() as stack:
        robot = stack.enter_context(connect(address, seed, fall_back=False, real_time=driver == "keys"))
        if camera:
            need_camera(robot.connection)
        recording = stack.enter_context(RecordingWriter(out, robot.source, camera=camera))
        if driver == "keys":
            from bugbot_host.terminal.drive import record_by_keys

            record_by_keys(robot, recording, seconds, speed)
        else:
            drive: Teacher | None = None
            if driver != "none":
                drive = Clumsy(robot, speed, seed) if driver == "clumsy" else Teacher(robot, speed)
            with progress_bar() as show:

                def on_frame(frame: Frame) -> None:
                    if drive:
                        drive(frame)
                    show("Recording", frame.time, seconds)

                record(robot, recording, seconds, on_frame)
    click.echo(f"Saved {recording.frames} frames to {out}." if recording.frames else "Nothing was recorded.")
