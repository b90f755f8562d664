"""How a unit of work ended."""

from dataclasses import dataclass
from typing import Literal


@dataclass(frozen=True)
class Outcome:
    status: Literal["ok", "failed", "timeout", "unwritable"]
    """`unwritable` is the disk's fault and not the unit's, so it stops the run."""
    error: str = ""
    traceback: str = ""
