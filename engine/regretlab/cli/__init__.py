"""The command line: a thin layer over the Python API.

A command imports what it needs when it is called, so that the others start quickly.
"""

import atexit
import gc
import io
import os
import signal
import sys
from importlib import import_module

from regretlab.errors import RegretlabError

_COMMAND_MODULES = ("running", "reading", "rounds", "theory")


def main() -> None:
    # Loading Numba creates many objects that are never freed. The garbage collector would spend a
    # fifth of a short command searching them, as they are created and again at exit.
    gc.set_threshold(100_000)
    atexit.register(gc.freeze)
    if isinstance(sys.stdout, io.TextIOWrapper):  # Labels and formulas need all of Unicode.
        sys.stdout.reconfigure(encoding="utf-8", errors="backslashreplace")
    try:
        _run_command()
    except KeyboardInterrupt:  # It came while the commands were loading.
        sys.exit(128 + signal.SIGINT)


def _run_command() -> None:
    from regretlab.cli.app import app, say

    for module in _COMMAND_MODULES:
        import_module(f"regretlab.cli.{module}")
    try:
        app(prog_name="regretlab")
    except (RegretlabError, OSError) as error:
        say(f"error: {error}")
        sys.exit(1)
    except SystemExit as ending:
        if ending.code in (128 + signal.SIGINT, 128 + signal.SIGTERM):
            # An orderly exit would tear down the compiler under a thread that may be using it.
            os._exit(ending.code)
        raise
