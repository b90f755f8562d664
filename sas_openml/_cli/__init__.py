"""Parse flags, call one function, print."""

import signal
import sys
import threading
from collections.abc import Sequence

from sas_openml._cli.parser import build_parser
from sas_openml._core.errors import InputError

_RESUME = "Finished work is kept: the same command goes on from here."


def main(argv: Sequence[str] | None = None) -> int:
    """Return 0 when all is done, 1 after failures, 2 for bad input and 130 when interrupted."""
    arguments = build_parser().parse_args(argv)
    if threading.current_thread() is threading.main_thread():
        signal.signal(signal.SIGTERM, signal.default_int_handler)  # how a cluster stops a job
    advice = f" {_RESUME}" if arguments.command in ("run", "enter", "fetch", "upload") else ""
    try:
        from sas_openml._cli.commands import COMMANDS

        return COMMANDS[arguments.command](arguments)
    except InputError as error:
        _complain(f"error: {error}")
        return 2
    except OSError as error:
        _complain(f"stopped: {error}.{advice}")
        return 1
    except KeyboardInterrupt:
        print(f"sas-openml: interrupted.{advice}", file=sys.stderr)
        return 130


def _complain(message: str) -> None:
    from sas_openml._core.text import printable

    print(f"sas-openml: {printable(message)}", file=sys.stderr)
