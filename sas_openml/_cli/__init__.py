"""Parse flags, call one function, print."""

import pkgutil
import signal
import sys
import threading
from collections.abc import Sequence

from sas_openml._cli.parser import build_parser
from sas_openml._core.errors import InputError

_RESUME = "Finished work is kept: the same command goes on from here."


def main(argv: Sequence[str] | None = None) -> int:
    """Return 0 when all is done, 1 after failures, 2 for bad input and 130 when interrupted."""
    words = list(sys.argv[1:] if argv is None else argv)
    if threading.current_thread() is threading.main_thread():
        signal.signal(signal.SIGTERM, signal.default_int_handler)  # how a cluster stops a job
    advice = f" {_RESUME}" if {*words[:1]} & {"run", "enter", "fetch", "upload"} else ""
    try:
        arguments = build_parser(words[:1]).parse_args(words)
        return int(pkgutil.resolve_name(f"{__name__}.{vars(arguments).pop('function')}")(arguments))
    except InputError as error:
        status, message = 2, f"error: {error}"
    except OSError as error:
        status, message = 1, f"stopped: {error}.{advice}"
    except KeyboardInterrupt:
        status, message = 130, f"interrupted.{advice}"
    from sas_openml._core.text import printable

    print(f"sas-openml: {printable(message)}", file=sys.stderr)
    return status
