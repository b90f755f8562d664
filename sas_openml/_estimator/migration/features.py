"""What has become of the classes that read columns that stored models hold."""

from typing import Any

FORMAT_1: dict[str, Any] = {}
