"""`python -m bugbot_host` is the `bugbot` command, for when that is not on the PATH."""

import os
import sys

if sys.path[0] == os.getcwd():  # `-m` puts it first, where a learner's random.py would hide Python's
    sys.path.append(sys.path.pop(0))

from bugbot_host.cli import main

main(prog_name="bugbot")
