"""Clean up on a Dask cluster that outlives a killed command."""

import pickle
from typing import Any

from distributed import SchedulerPlugin

from sas_openml._engine.sandbox import end_sandboxes


class Janitor(SchedulerPlugin):
    """Ends a command's sandboxes on every worker once its client has gone."""

    def __init__(self, client_id: str, command_id: str) -> None:
        self.name, self._client_id, self._command_id = (
            f"janitor-{command_id}",
            client_id,
            command_id,
        )

    def remove_client(self, scheduler: Any, client: str) -> None:
        if client == self._client_id:
            call = {"function": end_sandboxes, "args": (self._command_id,)}
            message = {"op": "run", **{key: pickle.dumps(part) for key, part in call.items()}}
            scheduler.loop.add_callback(scheduler.broadcast, msg=message, on_error="ignore")
            scheduler.remove_plugin(self.name)
