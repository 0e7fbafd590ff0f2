"""Every command explains itself, and long work shows that it is going on."""

import os
import shlex
import subprocess
import sys
from contextlib import suppress

import click
import pytest
from click.testing import CliRunner

from bugbot_host.cli import main


def every_command(command=main, words=()):
    yield words
    if isinstance(command, click.Group):
        context = click.Context(command)
        for name in command.list_commands(context):
            yield from every_command(command.get_command(context, name), (*words, name))


@pytest.mark.parametrize("words", list(every_command()), ids=" ".join)
def test_help_has_examples_that_the_command_accepts(words, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    text = CliRunner().invoke(main, [*words, "--help"]).output
    assert text.isascii()  # help is printed before the encoding is set
    lines = text.partition("Example")[2].splitlines()
    examples = [shlex.split(line, comments=True)[1:] for line in lines if line.strip().startswith("bugbot ")]
    assert any(tuple(example[: len(words)]) == words for example in examples)
    for example in examples:
        for script in (word for word in example if word.endswith(".py")):
            (tmp_path / script).parent.mkdir(exist_ok=True)
            (tmp_path / script).touch()
        command = main
        while isinstance(command, click.Group):
            command = command.get_command(click.Context(command), example.pop(0))
        command.make_context(command.name, example)


@pytest.mark.skipif(sys.platform == "win32", reason="needs a pty")
def test_long_work_shows_a_bar_on_a_terminal_and_keeps_it_out_of_the_results(tmp_path):
    for line in (
        "collect samples.csv --auto 60",
        "train classifier samples.csv -o labels.json",
        "record drive.mcap --driver teacher --seconds 10 --seed 1 --robot sim:track",
        "train steering drive.mcap -o net.json --epochs 2",
        "export drive.mcap drive.csv",
        "predict net.json drive.mcap",
        "evaluate net.json drive.mcap",
        "drive net.json --seconds 2 --robot sim:track",
        "race net.json --tracks 2",
    ):
        screen, terminal = os.openpty()
        with subprocess.Popen(
            [sys.executable, "-m", "bugbot_host", *line.split()],
            cwd=tmp_path,
            env=os.environ | {"TERM": "xterm-256color", "PYTHONUTF8": "1", "NO_COLOR": ""},
            stdout=subprocess.PIPE,
            stderr=terminal,
        ) as process:
            os.close(terminal)
            shown = b""
            with open(screen, "rb", buffering=0) as file, suppress(OSError):  # how Linux says "the end"
                while more := file.read(4096):
                    shown += more
            results = process.stdout.read()
        assert process.returncode == 0, shown
        assert "━".encode() in shown, line
        assert results and b"\x1b" not in results, line
