"""Publish a run's results on OpenML."""

import os
import shutil
from collections import defaultdict
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Any

from filelock import FileLock

from sas_openml._core.errors import InputError, describe
from sas_openml._core.text import slug
from sas_openml._publish.eligibility import predictions
from sas_openml._publish.shipment import Shipment, make_shipment
from sas_openml._sources.openml.servers import ServerError, cache_folder
from sas_openml._store import RunFolder

if TYPE_CHECKING:
    from sas_openml._publish.documents import Result

_BAD_KEY = (102, 103)


def upload(
    directory: str | Path,
    *,
    server: str | None = None,
    dry_run: bool = False,
    confirm: Callable[[str], bool],
    say: Callable[[str], None],
) -> int:
    """Return the exit status: 0 if all is well, 1 if some is refused, unsent or unscored."""
    run = RunFolder(directory)
    shipment = make_shipment(run, server)
    for refusal in shipment.refusals:
        say(refusal)
    try:
        if dry_run:
            say(shipment.text)
            say(f"Nothing was sent. The files are in {_write_files(run, shipment)}.")
            return int(bool(shipment.refusals))
        key = _api_key()
        if not confirm(shipment.text):
            say("Nothing was sent.")
            return 1
        return int(not _send(run, shipment, key, say) or bool(shipment.refusals))
    except OSError as error:
        raise InputError(f"cannot write the upload's files ({describe(error)}).") from None


def _api_key() -> str:
    import openml

    key: str = (os.environ.get("OPENML_API_KEY") or openml.config.apikey or "").strip()
    if not key:
        raise InputError(
            "uploading needs an API key. Set OPENML_API_KEY, or 'apikey' in "
            f"{openml.config.determine_config_file_path()}."
        )
    return key


def _results(run: RunFolder, shipment: Shipment) -> Iterator[tuple[str, str, int, "Result"]]:
    """Yield dataset, label, seed and result, with one dataset in memory at a time."""
    from sas_openml._publish.documents import Result, make_flow, run_settings

    for dataset in shipment.datasets:
        record = run.manifest.datasets[dataset]
        origin = record.origin
        assert origin is not None
        for label, seed, table in predictions(run, dataset):
            flow, settings = make_flow(run.manifest, label), run_settings(run.manifest, label, seed)
            yield dataset, label, seed, Result(origin, flow, settings, table, record.classes)


def _write_files(run: RunFolder, shipment: Shipment) -> Path:
    """Write what would be sent. The server gives the ids, so here they count up from 1."""
    from sas_openml._publish.documents import make_study

    folder = run.directory / "upload" / "dry-run"
    shutil.rmtree(folder, ignore_errors=True)
    flow_ids: dict[tuple[str, str], int] = {}
    run_ids: list[int] = []
    for dataset, label, seed, result in _results(run, shipment):
        identity = (result.flow.name, result.flow.external_version)
        if identity not in flow_ids:
            flow_ids[identity] = len(flow_ids) + 1
            result.flow.to_filesystem(folder / "flows" / str(flow_ids[identity]))
        own_folder = folder / "runs" / slug(dataset) / slug(label) / f"seed{seed}"
        result.as_run(flow_ids[identity]).to_filesystem(own_folder, store_model=False)
        run_ids.append(len(run_ids) + 1)
    (folder / "study.xml").write_text(make_study(run.manifest, run_ids)._to_xml(), encoding="utf-8")
    return folder


def _send(run: RunFolder, shipment: Shipment, key: str, say: Callable[[str], None]) -> bool:
    """Return whether everything is on the server now, with no error in its scoring."""
    from sas_openml._publish.sending import scoring_errors, send_flow, send_run, send_study
    from sas_openml._sources.openml.client import connected

    flow_ids: dict[str, int] = {}
    names: dict[int, str] = {}
    by_task: dict[Any, list[int]] = defaultdict(list)
    cache_folder(shipment.server).mkdir(parents=True, exist_ok=True)
    # Two commands that both found a run missing would both send it.
    with FileLock(cache_folder(shipment.server) / "upload.lock"), connected(shipment.server, key):
        try:
            for dataset, label, seed, result in _results(run, shipment):
                if label not in flow_ids:
                    flow_ids[label] = send_flow(result.flow)
                run_id, is_new = send_run(result, flow_ids[label])
                names[run_id] = f"{dataset}, {label}, seed {seed}"
                by_task[result.origin.task_id].append(run_id)
                say(f"{names[run_id]}: run {run_id}, {'uploaded' if is_new else 'already there'}")
            receipt = run.directory / "upload" / "receipt.json"
            study = send_study(run.manifest, list(names), shipment.server, receipt)
            errors = [item for task in by_task.items() for item in scoring_errors(*task).items()]
        except ServerError as error:
            if error.code in _BAD_KEY:
                raise InputError(f"{shipment.server} did not accept the API key.") from None
            if not flow_ids:
                raise
            say(f"Stopped: {error} The same command sends the rest, and nothing twice.")
            return False
    say(f"Study {study} on {shipment.server} gathers the {len(names)} runs.")
    for run_id, reason in errors:
        say(f"The server could not score run {run_id} ({names[run_id]}): {reason[:300]!r}")
    if not errors:
        say("The server scores runs later. The same command then lists any errors.")
    return not errors
