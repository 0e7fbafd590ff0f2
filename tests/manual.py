"""Reading the manual's pages, for the tests that hold it to its word."""

import re
from pathlib import Path

import click

from bugbot_host.cli import main

ROOT = Path(__file__).parent.parent


def snippets(page):
    """Each command, Python program and world file on a page, in order."""
    pattern = r"```(python|toml)\n(.*?)```|^ *bugbot ([^\n]*)"
    for language, code, command in re.findall(pattern, page.read_text("utf-8"), re.DOTALL | re.MULTILINE):
        indent = len(code) - len(code.lstrip(" "))
        yield (language, re.sub(rf"(?m)^ {{{indent}}}", "", code)) if language else ("command", command)


def parse(words):
    command, context = main, click.Context(main)
    while isinstance(command, click.Group):
        command = command.get_command(context, words.pop(0))
    command.make_context(command.name, words)


def check_links(page):
    for file, heading in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text("utf-8")):
        target = page.parent / (file or page.name)
        assert target.exists(), file
        if heading:
            titles = re.findall(r"(?m)^#+ (.*)", target.read_text("utf-8").lower())
            anchors = [re.sub(r"[^\w -]", "", title).replace(" ", "-") for title in titles]
            assert heading in anchors, (file, heading)
