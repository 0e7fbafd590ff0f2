"""`bugbot serve`: share a robot."""

from contextlib import closing, suppress

import click

from bugbot_firmware.messages import PORT

from .options import flag, robot_options


@click.command("serve")
@click.option("--port", type=click.IntRange(0, 65535), default=PORT, metavar="N", help="0 picks a free one.")
@flag("--lan", "Let in other laptops that have the key in the printed address.")
@robot_options
def command(port: int, lan: bool, address: str | None, seed: int | None) -> None:
    """Share a robot.

    One program drives, any number watch, and anyone can stop it.

    It prints the address to connect to, and runs until Ctrl-C.

    \b
    Example:
      bugbot serve --robot usb --lan
    """
    from bugbot_host.bridge import Bridge

    with closing(Bridge(address, seed, port, lan)) as bridge, suppress(KeyboardInterrupt):
        assert bridge.robot
        click.echo(bridge.address)
        who = "anyone who has that whole line" if lan else "this laptop only (--lan lets others in)"
        click.echo(f"Sharing {bridge.robot.link.address} with {who}. Ctrl-C ends it.", err=True)
        bridge.serve()
