"""Processes that a job leaves behind. This imports little, so that a bare worker starts quickly."""

import os
import subprocess
import sys
from pathlib import Path


def breed(folder):
    """Start a child, and an orphan in a session of its own."""
    child = subprocess.Popen(["sleep", "600"])
    orphan = subprocess.check_output(
        "sleep 600 >/dev/null & echo $!", shell=True, start_new_session=sys.platform == "linux"
    )
    Path(folder, "offspring").write_text(f"{os.getpid()} {child.pid} {int(orphan)}")


def offspring(folder):
    """The ids of the process that bred and of the two that it started, or none before that."""
    path = Path(folder, "offspring")
    return [int(word) for word in path.read_text().split()] if path.exists() else []
