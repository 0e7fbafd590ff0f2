"""`bugbot drive`: let a net drive the robot."""

from pathlib import Path

import click

from .options import FILE, SECONDS, SPEED, robot_options


def _pairs(ctx: click.Context, param: click.Parameter, given: tuple[str, ...]) -> dict[str, str]:
    for pair in given:
        if "=" not in pair:
            raise click.BadParameter(f"{pair!r} has no '='. Write it like fist=stop.")
    return {label.strip(): move.strip() for label, move in (pair.rsplit("=", 1) for pair in given)}


@click.command("drive")
@click.argument("model_path", metavar="M.json", type=FILE)
@click.option(
    "--seconds", type=SECONDS, default=30, show_default=True, metavar="S", help="How long to drive."
)
@click.option(
    "--speed", type=SPEED, default=50, show_default=True, metavar="P", help="Percent of full speed."
)
@click.option("--trace", type=FILE, metavar="T.csv", help="Save the simulated robot's true path.")
@click.option(
    "--move",
    "moves",
    multiple=True,
    callback=_pairs,
    metavar="LABEL=MOVE",
    help="What a classifier's label means: forward, backward, left, right, spin-left, spin-right or stop.",
)
@click.option("--hil", metavar="WORLD", help="Bench test: the board drives in this world, its motors off.")
@click.option("--onboard", is_flag=True, help="Run the net on the robot, not on this laptop.")
@robot_options
def command(
    model_path: Path,
    seconds: float,
    speed: float,
    trace: Path | None,
    moves: dict[str, str],
    hil: str | None,
    onboard: bool,
    address: str | None,
    seed: int | None,
) -> None:
    """Let a steering net or a classifier drive. Ctrl-C stops it.

    \b
    Example:
      bugbot drive steering.json --robot sim:track-7 --speed 80 --trace path.csv
    """
    from bugbot import pilot
    from bugbot.connecting import connect
    from bugbot.errors import ModelError
    from bugbot.learn.model_file import load

    model = load(model_path)
    try:
        pilot.check_model(model, moves)
    except ModelError as error:
        raise ModelError(f"{model_path}: {error}") from None
    with connect(address, seed, hil=hil) as robot:
        result = pilot.drive(robot, model, seconds, speed, moves=moves, trace=trace, onboard=onboard)
    click.echo(f"Drove for {result.seconds:.1f} s, and stopped because {result.why}.")
    click.echo(f"Mean confidence {result.confidence:.2f}; under 0.5 for {result.doubtful:.0%} of the time.")
    if trace:
        click.echo(f"Saved {trace}")
