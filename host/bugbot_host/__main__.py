"""`python -m bugbot_host` is the `bugbot` command, for when that is not on the PATH."""

from bugbot_host.cli import main

main(prog_name="bugbot")
