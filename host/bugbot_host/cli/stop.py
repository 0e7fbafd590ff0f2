"""`bugbot stop`: the emergency stop."""

import click

from .options import flag, noise_option
from .several import report_on_each, several_robots_options


@click.command("stop")
@flag("--release", "Let the robot move again instead.")
@several_robots_options
@noise_option
def command(release: bool, addresses: tuple[str, ...], all_on_usb: bool, seed: int | None) -> None:
    """Stop a robot, whoever is driving it. It stays still until it is released.

    \b
    Examples:
      bugbot stop --all
      bugbot stop --robot usb:ada --robot tcp://192.168.1.20:5570
    """
    from bugbot.robot.connect import connect

    def stop(address: str) -> str:
        with connect(address, seed, fall_back=False) as robot:
            if release:
                robot.arm()
                return f"{robot.name} may move again."
            robot.emergency_stop()
            return f"{robot.name} is stopped. To go on, call arm() or run this again with --release."

    report_on_each(addresses, all_on_usb, stop, "NOT released." if release else "NOT stopped.")
