"""`bugbot drive`: let a net or a driver file drive the robot."""

from functools import partial
from pathlib import Path

import click

from bugbot.files import as_text
from bugbot.progress import Progress

from .options import FILE, SECONDS, flag, robot_options, shown_option, speed_option
from .progress import progress_bar

_UNTETHERED = """\
{name} has the net. Unplug it, and stand it on the track until its light turns blue.
Hold a hand just before its sensor, then take it away: it blinks red, and drives for {seconds:g} s.
To stop it, hold a hand before it again, or lift it. It forgets the net after ten idle minutes."""


def _pairs(ctx: click.Context, param: click.Parameter, given: tuple[str, ...]) -> dict[str, str]:
    for pair in given:
        if "=" not in pair:
            raise click.BadParameter(f"{pair!r} has no '='. Write it like fist=stop.")
    return {as_text(label.strip()): move.strip() for label, move in (pair.rsplit("=", 1) for pair in given)}


@click.command("drive")
@click.argument("model_path", metavar="M.json|DRIVER.py", type=FILE)
@shown_option("--seconds", SECONDS, 30, "S", "How long to drive.")
@speed_option(50)
@click.option("--trace", type=FILE, metavar="T.csv", help="Save the simulated robot's true path.")
@click.option(
    "--move",
    "moves",
    multiple=True,
    callback=_pairs,
    metavar="LABEL=MOVE",
    help="What a classifier's label means: forward, backward, left, right, curve-left, curve-right, "
    "spin-left, spin-right or stop.",
)
@click.option("--hil", metavar="WORLD", help="Bench test: the board drives in this world, its motors off.")
@flag("--onboard", "Run the net on the robot, not on this laptop.")
@flag("--untethered", "Leave the net on the robot, to drive with no laptop when a hand starts it.")
@flag("--keys", "Join in: take over with the arrow keys, and hand back with Enter.")
@click.option(
    "--record", type=FILE, metavar="OUT.mcap", help="Join in, and keep your driving as training data."
)
@flag("--learn", "Join in, and let a copy of the net learn while you drive.")
@click.option(
    "-o", "--output", "out", type=FILE, metavar="NEW.json", help="For --learn; by default beside M.json."
)
@robot_options
def command(
    model_path: Path,
    seconds: float,
    speed: float,
    trace: Path | None,
    moves: dict[str, str],
    hil: str | None,
    onboard: bool,
    untethered: bool,
    keys: bool,
    record: Path | None,
    learn: bool,
    out: Path | None,
    address: str | None,
    seed: int | None,
) -> None:
    """Let a steering net, a classifier, or a Python file with a driver(frame) drive. Ctrl-C stops it.

    \b
    Examples:
      bugbot drive steering.json --robot sim:track --record corrections.mcap
      bugbot drive steering.json --robot sim:track-7 --speed 80 --trace path.csv
      bugbot drive mine.py --robot sim:track
    """
    from bugbot import pilot
    from bugbot.errors import ModelError
    from bugbot.learn.load import load_driver
    from bugbot.pilot.driver import as_driver
    from bugbot.robot.connect import connect

    model = load_driver(model_path)
    try:
        driver = as_driver(model, speed, moves, onboard)
    except ModelError as error:
        raise ModelError(f"{model_path}: {error}") from None
    if out and not learn:
        raise click.UsageError("-o names the model that --learn saves. Add --learn, or leave out -o.")
    if untethered:
        if trace or hil or keys or record or learn:
            raise click.UsageError(
                "--untethered leaves the robot to itself, so give only --seconds and --speed."
            )
        with connect(address, seed, fall_back=False) as robot, progress_bar("Sending the net"):
            if robot.simulator:
                raise click.UsageError(
                    "This simulator ends when the command does. To try --untethered, run `bugbot sim track "
                    "--serial`, give its address to --robot, and type hand there."
                )
            pilot.untether(robot, model, seconds, speed)
        click.echo(_UNTETHERED.format(name=robot.name, seconds=seconds))
        return
    if keys or record or learn:
        from bugbot.learn.online import place_for_learnt
        from bugbot_host.terminal.drive import join_in

        open_robot = partial(connect, address, seed, fall_back=not (record or learn), hil=hil, real_time=True)
        out = place_for_learnt(model_path, out) if learn else None
        join_in(
            open_robot, model, seconds, speed, moves, onboard, seed, trace=trace, record=record, learnt=out
        )
        return
    with connect(address, seed, hil=hil) as robot, progress_bar("Starting") as show:
        result = pilot.drive(
            robot,
            driver,
            seconds,
            trace=trace,
            on_frame=lambda frame, _: show(Progress("Driving", frame.time, seconds)),
        )
    click.echo(f"Drove for {result.seconds:.1f} s, and stopped because {result.why}.")
    if result.reason == "emergency stop":
        click.echo("`bugbot stop --release` lets it move again.", err=True)
    if robot.simulator:
        click.echo(robot.route.in_words(result.seconds), err=True)
    if not isinstance(model, Path):  # only a net has a confidence
        click.echo(
            f"Mean confidence {result.confidence:.2f}; under 0.5 for {result.doubtful:.0%} of the time."
        )
    if trace:
        click.echo(f"Saved {trace}")
