"""What has become of the selectors and combiners that stored models hold."""

from typing import Any

FORMAT_1: dict[str, Any] = {}
