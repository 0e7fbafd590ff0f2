"""`bugbot deploy`: put the firmware on a robot."""

import click

from .options import flag
from .progress import progress_bar


@click.command("deploy")
@click.option("--robot", "address", metavar="ADDRESS", help="Which robot, such as usb:NAME or COM5.")
@click.option("--name", metavar="NAME", help="Name the robot. Otherwise it keeps the name that it has.")
@click.option(
    "--board",
    type=click.Choice(["s3", "p4"], case_sensitive=False),
    help="Which board it is. Needed only if MicroPython does not say.",
)
@flag("--wifi", "Also put it on a Wi-Fi network, and pair it with this laptop.")
def command(address: str | None, name: str | None, board: str | None, wifi: bool) -> None:
    """Install or update the firmware of a robot on USB.

    The robot keeps its name and calibration. If this is cut off, run it again.

    \b
    Example:
      bugbot deploy --name ada
    """
    from ..deploy import deploy
    from ..pairing import Network

    network = None
    if wifi:
        network_name = click.prompt("Wi-Fi network (2.4 GHz)", err=True)
        password = click.prompt("Its password", default="", show_default=False, hide_input=True, err=True)
        network = Network(network_name, password)
    with progress_bar() as show:
        done = deploy(address, name, board, network, show)
    if done.copied or done.removed:
        click.echo(f"Files copied and checked: {len(done.copied)}. Old files removed: {len(done.removed)}.")
    else:
        click.echo("The firmware was already up to date.")
    click.echo(f"{done.name} is ready on {done.device}: {done.board} board, MicroPython {done.micropython}.")
    if done.wifi_address:
        click.echo(f"It is paired with this laptop. Unplug it, and use --robot {done.wifi_address}")
    elif wifi:
        raise click.ClickException(
            "It has not joined the network. Check the name and password, and that the network is 2.4 GHz "
            "with no sign-in page. A P4 needs the C6_WIFI build of MicroPython. Then run this again."
        )
    click.echo("Next, check it with `bugbot doctor`.", err=True)
