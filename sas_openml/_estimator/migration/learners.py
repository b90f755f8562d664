"""What has become of the learners that stored models hold."""

from typing import Any

FORMAT_1: dict[str, Any] = {}
