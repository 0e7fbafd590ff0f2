"""`bugbot challenge`: the challenges that ship, with their tasks, hints and starter code."""

import textwrap
from pathlib import Path

import click

from .options import flag


@click.command("challenge")
@click.argument("name", required=False)
@flag("--hint", "Show its hint too.")
@flag("--start", "Put its starter code in this folder. No file is replaced.")
def command(name: str | None, hint: bool, start: bool) -> None:
    """List the challenges, or show one.

    \b
    Examples:
      bugbot challenge
      bugbot challenge parking --start
    """
    from bugbot.challenges.shipped import SAMPLES_FILE, all_challenges, find_challenge

    if name is None:
        if hint or start:
            raise click.UsageError(f"Name one of the challenges: {', '.join(all_challenges())}.")
        for each in all_challenges().values():
            click.echo(f"{each.name:10}{each.title}{', with a classifier' * each.samples}")
        click.echo("\nThe easiest is first. To read it: bugbot challenge wall")
        return
    challenge = find_challenge(name)
    click.echo(f"{challenge.title}\n\n{challenge.full_task}\n")
    if hint:
        click.echo(textwrap.fill(f"Hint: {challenge.hint}", 88) + "\n")
    if start:
        program, *samples = challenge.start(Path())
        click.echo(f"Saved {' and '.join(map(str, [program, *samples]))}.")
        if challenge.samples and not samples:
            click.echo(f"{SAMPLES_FILE} is already here, and was left as it is.")
        click.echo(f"To try it:   bugbot run {program}\nTo mark it:  bugbot mark {challenge.name} {program}")
    else:
        click.echo(f"For starter code: bugbot challenge {challenge.name} --start")
    if not hint:
        click.echo(f"For a hint: bugbot challenge {challenge.name} --hint")
