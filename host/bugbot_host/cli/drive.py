"""`bugbot drive`: let a net drive the robot."""

from contextlib import ExitStack
from pathlib import Path

import click

from .options import FILE, SECONDS, SPEED, robot_options
from .progress import progress_bar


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
    help="What a classifier's label means: forward, backward, left, right, curve-left, curve-right, "
    "spin-left, spin-right or stop.",
)
@click.option("--hil", metavar="WORLD", help="Bench test: the board drives in this world, its motors off.")
@click.option("--onboard", is_flag=True, help="Run the net on the robot, not on this laptop.")
@click.option(
    "--keys", is_flag=True, help="Join in: take over with the arrow keys, and hand back with Enter."
)
@click.option(
    "--record", type=FILE, metavar="OUT.mcap", help="Join in, and keep your driving as training data."
)
@click.option("--learn", is_flag=True, help="Join in, and let a copy of the net learn while you drive.")
@click.option(
    "-o",
    "--output",
    "out",
    type=FILE,
    metavar="NEW.json",
    help="Where --learn saves; by default beside M.json.",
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
    keys: bool,
    record: Path | None,
    learn: bool,
    out: Path | None,
    address: str | None,
    seed: int | None,
) -> None:
    """Let a steering net or a classifier drive. Ctrl-C stops it.

    \b
    Examples:
      bugbot drive steering.json --robot sim:track --record corrections.mcap
      bugbot drive steering.json --robot sim:track-7 --speed 80 --trace path.csv
    """
    from bugbot import pilot
    from bugbot.connecting import connect
    from bugbot.data.recording_writer import RecordingWriter, refuse_existing
    from bugbot.errors import ModelError
    from bugbot.hand_driving import SharedDrive
    from bugbot.learn.model_file import load
    from bugbot.learn.online import OnlineLearner, place_for_learnt
    from bugbot_host.terminal import keyboard

    model = load(model_path)
    try:
        pilot.check_model(model, moves, camera=not (onboard or keys or record or learn))
    except ModelError as error:
        raise ModelError(f"{model_path}: {error}") from None
    if out and not learn:
        raise click.UsageError("-o names the model that --learn saves. Add --learn, or leave out -o.")
    if keys or record or learn:
        from bugbot_host.terminal.drive import drive_with_keys

        learner = OnlineLearner(model, seed) if learn else None
        out = place_for_learnt(model_path, out) if learn else None
        outputs = [path.resolve() for path in (trace, record, out) if path]
        if len(set(outputs)) < len(outputs):
            raise click.UsageError("Give --trace, --record and -o a different file each.")
        if record:
            refuse_existing(record)
        keyboard.need_terminal("Joining in", "leave out --keys, --record and --learn")
        with ExitStack() as stack:
            robot = stack.enter_context(
                connect(address, seed, fall_back=not (record or learn), hil=hil, real_time=True)
            )
            stack.enter_context(pilot.tracing(robot, trace))
            recording = stack.enter_context(RecordingWriter(record, robot.source)) if record else None
            shared = SharedDrive(
                robot, model, speed, moves=moves, onboard=onboard, recording=recording, learner=learner
            )
            try:
                drive_with_keys(shared, seconds)
            finally:  # a lost link must not lose the lesson
                if learner and learner.steps and out:
                    learner.model.save(out)
                    click.echo(f"Learnt from {learner.steps} frames. Saved {out}")
        click.echo(f"Drove for {shared.seconds:.1f} s, with you in charge for {shared.person_seconds:.1f} s.")
        if learner and not learner.steps:
            click.echo("You did not drive for long enough to learn from, so no model was saved.")
        for path in (record, trace):
            if path and path.exists():
                click.echo(f"Saved {path}")
        return
    with connect(address, seed, hil=hil) as robot, progress_bar("Starting") as show:
        result = pilot.drive(
            robot,
            model,
            seconds,
            speed,
            moves=moves,
            trace=trace,
            onboard=onboard,
            on_frame=lambda frame, confidence: show("Driving", frame.time, seconds),
        )
    click.echo(f"Drove for {result.seconds:.1f} s, and stopped because {result.why}.")
    click.echo(f"Mean confidence {result.confidence:.2f}; under 0.5 for {result.doubtful:.0%} of the time.")
    if trace:
        click.echo(f"Saved {trace}")
