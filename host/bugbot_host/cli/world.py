"""`bugbot world`: a circuit's centre line as a world."""

from pathlib import Path

import click

from .options import FILE


@click.command("world")
@click.argument("centre", metavar="CENTRE.csv", type=FILE)
@click.option("-o", "--output", required=True, type=FILE, metavar="W.toml", help="The world to write.")
@click.option("--width", type=float, metavar="CM", help="Of the road.  [default: 30, or less to fit]")
@click.option(
    "--coordinates",
    type=click.Choice(["x-y", "lat-lon", "lon-lat"]),
    help="What the two columns are, if the header does not say.",
)
def command(centre: Path, output: Path, width: float | None, coordinates: str | None) -> None:
    """Make a world from a circuit's centre line.

    It is scaled so that its tightest bend has a radius of 22 cm.

    \b
    Example:
      bugbot world circuit.csv -o circuit.toml
    """
    from bugbot.race.circuit import circuit_world, save_world

    world = circuit_world(centre, width, coordinates)
    save_world(world, output)
    assert world.track
    click.echo(f"Saved {output}: a lap of {world.track.length / 100:.1f} m, {world.track.width:g} cm wide.")
