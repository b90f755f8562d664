"""Publish a run's results on OpenML."""

import os
import shutil
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import TYPE_CHECKING

from filelock import FileLock

from sas_openml._core.errors import InputError, describe
from sas_openml._core.text import slug
from sas_openml._publish.eligibility import predictions
from sas_openml._publish.plan import Plan, make_plan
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
    """Return the exit status: 0 if all is on the server, 1 if some is refused or was not sent."""
    run = RunFolder(directory)
    plan = make_plan(run, server)
    for refusal in plan.refusals:
        say(refusal)
    try:
        if dry_run:
            say(plan.text)
            say(f"Nothing was sent. The files are in {_write_files(run, plan)}.")
            return int(bool(plan.refusals))
        key = _api_key()
        if not confirm(plan.text):
            say("Nothing was sent.")
            return 1
        return int(not _send(run, plan, key, say) or bool(plan.refusals))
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


def _results(run: RunFolder, plan: Plan) -> Iterator[tuple[str, str, int, "Result"]]:
    """Yield dataset, label, seed and result, with one dataset in memory at a time."""
    from sas_openml._publish.documents import Result, make_flow, run_settings

    for dataset in plan.datasets:
        origin = run.manifest.datasets[dataset].origin
        assert origin is not None
        for label, seed, table in predictions(run, dataset):
            flow, settings = make_flow(run.manifest, label), run_settings(run.manifest, label, seed)
            yield dataset, label, seed, Result(origin, flow, settings, table)


def _write_files(run: RunFolder, plan: Plan) -> Path:
    """Write what would be sent. The server gives the ids, so here they count up from 1."""
    from sas_openml._publish.documents import make_study

    folder = run.directory / "upload" / "dry-run"
    shutil.rmtree(folder, ignore_errors=True)

    def write(name: str, text: str) -> None:
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text, encoding="utf-8")

    flow_ids: dict[tuple[str, str], int] = {}
    run_ids: list[int] = []
    for dataset, label, seed, result in _results(run, plan):
        identity = (result.flow.name, result.flow.external_version)
        flow_id = flow_ids.setdefault(identity, len(flow_ids) + 1)
        write(f"flows/{flow_id}/flow.xml", result.flow._to_xml())
        for name, text in result.as_run(flow_id)._get_file_elements().values():
            write(f"runs/{slug(dataset)}/{slug(label)}/seed{seed}/{name}", text)
        run_ids.append(len(run_ids) + 1)
    write("study.xml", make_study(run.manifest, run_ids)._to_xml())
    return folder


def _send(run: RunFolder, plan: Plan, key: str, say: Callable[[str], None]) -> bool:
    """Return whether everything is on the server now."""
    from sas_openml._publish.sending import send_flow, send_run, send_study
    from sas_openml._sources.openml.client import connected

    flow_ids: dict[str, int] = {}
    run_ids: list[int] = []
    cache_folder(plan.server).mkdir(parents=True, exist_ok=True)
    # Two commands that both found a run missing would both send it.
    with FileLock(cache_folder(plan.server) / "upload.lock"), connected(plan.server, key):
        try:
            for dataset, label, seed, result in _results(run, plan):
                if label not in flow_ids:
                    flow_ids[label] = send_flow(result.flow)
                run_id, is_new = send_run(result, flow_ids[label])
                run_ids.append(run_id)
                state = "uploaded" if is_new else "already there"
                say(f"{dataset}, {label}, seed {seed}: run {run_id}, {state}")
            receipt = run.directory / "upload" / "receipt.json"
            study = send_study(run.manifest, run_ids, plan.server, receipt)
        except ServerError as error:
            if error.code in _BAD_KEY:
                raise InputError(f"{plan.server} did not accept the API key.") from None
            if not flow_ids:
                raise
            say(f"Stopped: {error} The same command sends the rest, and nothing twice.")
            return False
    say(f"Study {study} on {plan.server} gathers the {len(run_ids)} runs.")
    return True
