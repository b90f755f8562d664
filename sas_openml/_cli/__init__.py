"""The command line: parse the flags, call one function, and turn its errors into an exit status."""

import pkgutil
import signal
import sys
import threading
from collections.abc import Sequence

from sas_openml._cli.parser import build_parser
from sas_openml._core.errors import InputError
from sas_openml._core.imports import lasting_imports

_RESUMABLE = ("run", "enter", "fetch", "upload")
_RESUME = "Finished work is kept: the same command goes on from here."


def main(argv: Sequence[str] | None = None) -> int:
    """Return 0 when all is done, 1 after failures, 2 for bad input and 130 when interrupted."""
    words = list(sys.argv[1:] if argv is None else argv)
    command = words[0] if words else ""
    if threading.current_thread() is threading.main_thread():
        signal.signal(signal.SIGTERM, signal.default_int_handler)  # how a cluster stops a job
    advice = f" {_RESUME}" if command in _RESUMABLE else ""
    try:
        with lasting_imports():
            arguments = build_parser([command]).parse_args(words)
            # The parser holds only the function's name, so no other command's imports are paid.
            name = vars(arguments).pop("function")
            function = pkgutil.resolve_name(f"{__name__}.{name}")
        return int(function(arguments))
    except InputError as error:
        _complain(f"error: {error}")
        return 2
    except OSError as error:
        _complain(f"stopped: {error}.{advice}")
        return 1
    except KeyboardInterrupt:
        _complain(f"interrupted.{advice}")
        return 130


def _complain(message: str) -> None:
    from sas_openml._core.text import printable  # it loads pandas, which --help does without

    print(f"sas-openml: {printable(message)}", file=sys.stderr)
