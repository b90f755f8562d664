"""Take what describes the machine out of a folder of logs, and the spaces out of their JSON."""

import json
import sys
from pathlib import Path

for file in Path(sys.argv[1]).rglob("*.json*"):
    text = file.read_text().replace(str(Path.cwd()), ".")
    if file.suffix == ".json":
        content = json.loads(text)
        content.pop("pretty_env_info", None)
        text = json.dumps(content, separators=(",", ":")) + "\n"
    file.write_text(text.replace(sys.prefix, "."))
