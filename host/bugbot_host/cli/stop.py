"""`bugbot stop`: the emergency stop."""

import click

from .options import flag, robot_options


@click.command("stop")
@flag("--release", "Let the robot move again instead.")
@robot_options
def command(release: bool, address: str | None, seed: int | None) -> None:
    """Stop a robot, whoever is driving it. It stays still until it is released.

    \b
    Example:
      bugbot stop --robot usb
    """
    from bugbot.robot.connect import connect

    with connect(address, seed, fall_back=False) as robot:
        if release:
            robot.arm()
            click.echo(f"{robot.name} may move again.")
        else:
            robot.emergency_stop()
            click.echo(f"{robot.name} is stopped. To go on, call arm() or run this again with --release.")
