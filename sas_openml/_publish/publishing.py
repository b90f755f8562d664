"""Carry out an `UploadPlan`: send it to OpenML, or only write what would be sent."""

import os
from collections.abc import Callable
from pathlib import Path

import openml
from filelock import FileLock

from sas_openml._core.errors import InputError, describe
from sas_openml._core.files import has_output, replacing_output
from sas_openml._core.text import slug
from sas_openml._publish.documents import Study
from sas_openml._publish.sending import scoring_errors, send_flow, send_run, send_study
from sas_openml._publish.upload_plan import UploadPlan
from sas_openml._sources.openml.client import Client
from sas_openml._sources.openml.servers import Code, ServerError, cache_folder

_DRY_RUN_FILES = (
    "study.xml",
    "flows/*/flow.xml",
    "runs/**/description.xml",
    "runs/**/predictions.arff",
)


def client_for(plan: UploadPlan) -> Client:
    """Return a client with the key from the environment, or else that of the `openml` package."""
    key: str = (os.environ.get("OPENML_API_KEY") or openml.config.apikey or "").strip()
    if not key:
        file = openml.config.determine_config_file_path()
        raise InputError(f"uploading needs an API key. Set OPENML_API_KEY, or 'apikey' in {file}.")
    return Client(plan.server, key)


def publish(client: Client, plan: UploadPlan, say: Callable[[str], None]) -> bool:
    """Send what the server lacks. Return whether all is there now, with no error in its scoring."""
    try:
        # Two commands that both found a run missing would both send it.
        with FileLock(cache_folder(plan.server) / "upload.lock"):
            return _send(client, plan, say)
    except OSError as error:
        raise InputError(f"cannot write the upload's files ({describe(error)}).") from None


def write_files(plan: UploadPlan) -> Path:
    """Write what would be sent. Only the server gives ids, so here they count up from 1."""
    to = plan.run.directory / "upload" / "dry-run"
    earlier_files = []
    if not has_output(to, "dry-run"):  # earlier releases kept no list of what they wrote
        earlier_files = [path for pattern in _DRY_RUN_FILES for path in to.glob(pattern)]

    flow_ids: dict[tuple[str, str], int] = {}
    run_ids: list[int] = []
    with replacing_output(to, "dry-run", earlier_files) as scratch:
        for submission in plan.submissions():
            flow = submission.flow
            if flow.key not in flow_ids:
                flow_ids[flow.key] = len(flow_ids) + 1
                flow.for_openml().to_filesystem(scratch / "flows" / str(flow_ids[flow.key]))
            of_method = scratch / "runs" / slug(submission.dataset) / slug(submission.label)
            for name, text in submission.files(flow_ids[flow.key]).values():
                _write(of_method / f"seed{submission.seed}" / name, text)
            run_ids.append(len(run_ids) + 1)
        _write(scratch / "study.xml", Study(plan.run.manifest, plan.title, run_ids).xml())
    return to


def _write(path: Path, text: str) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(text.encode())


def _send(client: Client, plan: UploadPlan, say: Callable[[str], None]) -> bool:
    flow_ids: dict[tuple[str, str], int] = {}
    run_names: dict[int, str] = {}
    errors: list[tuple[int, str]] = []
    try:
        for submission in plan.submissions():
            flow = submission.flow
            if flow.key not in flow_ids:
                flow_ids[flow.key] = send_flow(client, flow)
            run_id, is_new = send_run(client, submission, flow_ids[flow.key])
            run_names[run_id] = f"{submission.dataset}, {submission.label}, seed {submission.seed}"
            say(f"{run_names[run_id]}: run {run_id}, {'uploaded' if is_new else 'already there'}")
        receipt = plan.run.directory / "upload" / "receipt.json"
        study = Study(plan.run.manifest, plan.title, list(run_names))
        study_name = send_study(client, study, receipt)
        for origin in plan.origins.values():
            errors += scoring_errors(client, origin.task_id, run_names)
    except ServerError as error:
        if error.code in (Code.NO_KEY, Code.BAD_KEY):
            raise InputError(f"{plan.server} did not accept the API key.") from None
        if not flow_ids:  # nothing was sent yet
            raise
        say(f"Stopped: {error} The same command sends the rest, and nothing twice.")
        return False

    say(f"Study {study_name} on {plan.server} gathers the {len(run_names)} runs.")
    for run_id, reason in errors:
        say(f"The server could not score run {run_id} ({run_names[run_id]}): {reason[:300]!r}")
    if not errors:
        say("The server scores runs later. The same command then lists any errors.")
    return not errors
