"""What an upload will send, and to which server."""

from dataclasses import dataclass

from sas_openml._core.errors import InputError
from sas_openml._publish.eligibility import refusal
from sas_openml._sources.openml.servers import server_url
from sas_openml._store import RunFolder


@dataclass(frozen=True)
class Shipment:
    server: str
    datasets: list[str]
    refusals: list[str]
    text: str


def make_shipment(run: RunFolder, server: str | None) -> Shipment:
    manifest, results = run.manifest, run.results()
    origins, refusals = {}, []
    for name, record in manifest.datasets.items():
        if reason := refusal(record, results[results["dataset"] == name]):
            refusals.append(f"Refused {name!r}: {reason}.")
        elif record.origin is not None:
            origins[name] = record.origin
    labels = [label for label, method in manifest.methods.items() if method.kind != "oracle"]
    if not origins or not labels:
        raise InputError("\n".join([f"nothing in {run.directory} can be uploaded.", *refusals]))

    home = server_url(next(iter(origins.values())).server)
    if server is not None and server_url(server) != home:
        raise InputError(
            f"this run's tasks came from {home}, and their ids mean other tasks on "
            f"{server_url(server)}. Leave out --server, or run the experiment on that server."
        )
    sent = results[results["dataset"].isin(origins) & results["method"].isin(labels)]
    n_runs = len(sent.drop_duplicates(["dataset", "method", "seed"]))
    lines = [
        f"To {home}, where everyone can see it, unless it is there already:",
        f"  {n_runs} runs with {sent['n_test'].sum():,} predictions, their flows, and one study",
        f"  methods: {', '.join(labels)} (never the oracle)",
        f"  learners: {', '.join(manifest.learners)}",
        f"  tasks: {', '.join(f'{origin.task_id} ({name})' for name, origin in origins.items())}",
        "  with every parameter and the library versions",
    ]
    return Shipment(home, list(origins), refusals, "\n".join(lines))
