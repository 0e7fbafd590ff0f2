"""`bugbot deploy`: put the firmware on a robot."""

import click

from bugbot.errors import BugBotError

from .options import flag
from .progress import progress_bar
from .several import is_several, report_on_each, several_robots_options

_NOT_JOINED = (
    "It has not joined the network. Check the name and password, and that the network is 2.4 GHz "
    "with no sign-in page. A P4 needs the C6_WIFI build of MicroPython. Then run this again."
)


@click.command("deploy")
@several_robots_options
@click.option("--name", metavar="NAME", help="Name the robot. Otherwise it keeps the name that it has.")
@click.option(
    "--board",
    type=click.Choice(["s3", "p4"], case_sensitive=False),
    help="Which board it is. Needed only if MicroPython does not say.",
)
@flag("--wifi", "Also put it on a Wi-Fi network, and pair it with this laptop.")
def command(
    addresses: tuple[str, ...], all_on_usb: bool, name: str | None, board: str | None, wifi: bool
) -> None:
    """Install or update the firmware of a robot on USB.

    The robot keeps its name and calibration. If this is cut off, run it again.

    \b
    Examples:
      bugbot deploy --name ada
      bugbot deploy --all
    """
    from ..deploy import deploy, names_in_use
    from ..pairing import Network

    several = is_several(addresses, all_on_usb)
    if several and name is not None:
        raise click.UsageError(
            "Two robots cannot have one name. Leave out --name, or give it with one --robot at a time."
        )
    network = None
    if wifi:
        network_name = click.prompt("Wi-Fi network (2.4 GHz)", err=True)
        password = click.prompt("Its password", default="", show_default=False, hide_input=True, err=True)
        network = Network(network_name, password)
    if several:
        click.echo("Leave them all plugged in. Each gets a line when it is done.", err=True)
        names = names_in_use(addresses)

        def deploy_one(address: str) -> str:
            done = deploy(address, None, board, network, names=names)
            if wifi and not done.wifi_address:
                raise BugBotError(f"{done.name} has its firmware. {_NOT_JOINED}")
            change = "updated" if done.copied or done.removed else "already up to date"
            also = f", and on Wi-Fi at {done.wifi_address}" if done.wifi_address else "."
            return f"{done.name} is ready: {done.board} board, {change}{also}"

        report_on_each(addresses, all_on_usb, deploy_one, "NOT ready.")
        return
    with progress_bar() as show:
        done = deploy(next(iter(addresses), None), name, board, network, show)
    if done.copied or done.removed:
        click.echo(f"Files copied and checked: {len(done.copied)}. Old files removed: {len(done.removed)}.")
    else:
        click.echo("The firmware was already up to date.")
    click.echo(f"{done.name} is ready on {done.device}: {done.board} board, MicroPython {done.micropython}.")
    if done.wifi_address:
        click.echo(f"It is paired with this laptop. Unplug it, and use --robot {done.wifi_address}")
    elif wifi:
        raise click.ClickException(_NOT_JOINED)
    click.echo("Next, check it with `bugbot doctor`.", err=True)
