"""Publish a run's results on OpenML."""

import os
from collections.abc import Callable
from functools import partial
from pathlib import Path

import openml
from filelock import FileLock

from sas_openml._core.errors import InputError, describe
from sas_openml._core.files import has_output, replacing_output
from sas_openml._core.text import slug
from sas_openml._publish.documents import make_study
from sas_openml._publish.plan import UploadPlan
from sas_openml._publish.sending import scoring_errors, send_flow, send_run, send_study
from sas_openml._sources.openml.client import connected, retrying
from sas_openml._sources.openml.servers import ServerError, cache_folder
from sas_openml._store import RunFolder

_BAD_KEY = (102, 103)
_FILES = ("study.xml", "flows/*/flow.xml", "runs/**/description.xml", "runs/**/predictions.arff")


def upload(
    directory: str | Path,
    *,
    server: str | None = None,
    dry_run: bool = False,
    confirm: Callable[[str], bool],
    say: Callable[[str], None],
) -> int:
    """Return the exit status: 0 if all is well, 1 if some is refused, unsent or unscored."""
    plan = UploadPlan(RunFolder(directory), server)
    for refusal in plan.refusals:
        say(refusal)
    if dry_run:
        say(f"{plan.text}\nNothing was sent. The files are in {_write_files(plan)}.")
        return int(bool(plan.refusals))
    if not (key := (os.environ.get("OPENML_API_KEY") or openml.config.apikey or "").strip()):
        file = openml.config.determine_config_file_path()
        raise InputError(f"uploading needs an API key. Set OPENML_API_KEY, or 'apikey' in {file}.")
    if not confirm(plan.text):
        say("Nothing was sent.")
        return 1
    try:
        # Two commands that both found a run missing would both send it.
        with FileLock(cache_folder(plan.server) / "upload.lock"), connected(plan.server, key):
            return int(not _send(plan, say) or bool(plan.refusals))
    except OSError as error:
        raise InputError(f"cannot write the upload's files ({describe(error)}).") from None


def _write_files(plan: UploadPlan) -> Path:
    """Write what would be sent. The server gives the ids, so here they count up from 1."""
    to = plan.run.directory / "upload" / "dry-run"
    unlisted = [] if has_output(to, "dry-run") else [p for name in _FILES for p in to.glob(name)]
    flow_ids: dict[tuple[str, str], int] = {}
    run_ids: list[int] = []
    with replacing_output(to, "dry-run", unlisted) as scratch:
        for one in plan.submissions():
            if one.flow_key not in flow_ids:
                flow_ids[one.flow_key] = len(flow_ids) + 1
                one.flow.to_filesystem(scratch / "flows" / str(len(flow_ids)))
            folder = scratch / "runs" / slug(one.dataset) / slug(one.label) / f"seed{one.seed}"
            folder.mkdir(parents=True)
            for name, text in one.as_run(flow_ids[one.flow_key])._get_file_elements().values():
                (folder / name).write_bytes(text.encode())
            run_ids.append(len(run_ids) + 1)
        (scratch / "study.xml").write_text(make_study(plan.run.manifest, run_ids)._to_xml())
    return to


def _send(plan: UploadPlan, say: Callable[[str], None]) -> bool:
    """Return whether everything is on the server now, with no error in its scoring."""
    flow_ids: dict[tuple[str, str], int] = {}
    names: dict[int, str] = {}
    try:
        for one in plan.submissions():
            if one.flow_key not in flow_ids:
                flow_ids[one.flow_key] = retrying(partial(send_flow, one.flow))
            run_id, is_new = send_run(one, flow_ids[one.flow_key])
            names[run_id] = f"{one.dataset}, {one.label}, seed {one.seed}"
            say(f"{names[run_id]}: run {run_id}, {'uploaded' if is_new else 'already there'}")
        receipt = plan.run.directory / "upload" / "receipt.json"
        study = send_study(make_study(plan.run.manifest, list(names)), plan.server, receipt)
        errors = [e for task in plan.origins.values() for e in scoring_errors(task.task_id, names)]
    except ServerError as error:
        if error.code in _BAD_KEY:
            raise InputError(f"{plan.server} did not accept the API key.") from None
        if not flow_ids:
            raise
        say(f"Stopped: {error} The same command sends the rest, and nothing twice.")
        return False
    say(f"Study {study} on {plan.server} gathers the {len(names)} runs.")
    for run_id, reason in errors:
        say(f"The server could not score run {run_id} ({names[run_id]}): {reason[:300]!r}")
    if not errors:
        say("The server scores runs later. The same command then lists any errors.")
    return not errors
