"""`bugbot sim`: a virtual robot in real time, for other programs to connect to."""

import signal
import sys
from contextlib import closing, suppress
from pathlib import Path
from typing import Any

import click

from .options import FILE, flag, noise_option


def _list_faults(ctx: click.Context, param: click.Parameter, asked: bool) -> None:
    if asked:
        from ..virtual.faults import FAULTS

        for name, meaning in FAULTS.items():
            click.echo(f"{name:<20}{meaning}")
        ctx.exit()


@click.command("sim")
@click.argument("world", default="lesson")
@flag("--serial", "Appear as a serial port, as if on a USB cable.")
@click.option(
    "--wifi", "on_wifi", is_flag=True, help="Appear as a robot on Wi-Fi, though only to this laptop."
)
@flag("--micropython", "Run the robot's own files in real MicroPython.")
@click.option(
    "--board", type=click.Choice(["s3", "p4"], case_sensitive=False), default="s3", show_default=True
)
@noise_option
@click.option("--trace", type=FILE, metavar="T.csv", help="Write the robot's true path as it goes.")
@click.option(
    "--fault",
    "faults",
    multiple=True,
    metavar="NAME[@SECONDS]",
    help="Break something, at once or later. You can also type these while it runs.",
)
@click.option(
    "--list-faults", is_flag=True, expose_value=False, callback=_list_faults, help="Say what can break."
)
@click.option(
    "--flash",
    type=click.Path(file_okay=False, path_type=Path),
    metavar="DIR",
    help="Keep the robot's files and settings in this folder.",
)
@flag("--blank", "MicroPython with no files, ready for `bugbot deploy`.")
def command(serial: bool, on_wifi: bool, **settings: Any) -> None:
    """Run a virtual robot until Ctrl-C. It prints its address, which any --robot takes.

    WORLD is a name such as lesson or track, or a file.

    \b
    Example:
      bugbot sim track --serial --fault stalled-sensor@20
    """
    if not serial and not on_wifi:
        raise click.UsageError("Say how to reach the robot: add --serial or --wifi.")
    from ..virtual.real_time import refuse_without_pty, virtual_robot

    refuse_without_pty()
    from ..virtual.serial_port import SerialPort

    for ending in (signal.SIGINT, signal.SIGTERM):
        signal.signal(ending, signal.default_int_handler)
    with (
        suppress(KeyboardInterrupt),
        virtual_robot(on_wifi=on_wifi, **settings) as robot,
        closing(SerialPort(robot.chip, robot.noise)) as port,
    ):
        for address in filter(None, [serial and port.address, robot.wifi_address]):
            click.echo(address)
        click.echo("Ready. Give that to --robot in another window. Ctrl-C ends this.", err=True)
        robot.run(port, keyboard=sys.stdin.fileno() if sys.stdin else None)
