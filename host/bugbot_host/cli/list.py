"""`bugbot list`: the robots on USB."""

import click


@click.command("list")
def command() -> None:
    """Show the robots that are plugged in, with the address of each.

    \b
    Example:
      bugbot list
    """
    from bugbot.robot import usb

    robots = usb.find_robots()
    if not robots:
        click.echo(usb.NONE_FOUND, err=True)
    for robot in robots:
        if robot.problem:
            click.echo(f"{robot.device}: {robot.problem}")
        else:
            click.echo(f"usb:{robot.name}  on {robot.device}, {robot.board} board, battery {robot.battery}%")
        if robot.untethered:
            click.echo("  it holds a net, so a hand before its sensor starts it driving")
        if robot.wifi_address:
            click.echo(f"  also at {robot.wifi_address}")
