"""Send each flow, run and study exactly once, though the server never deduplicates a run."""

import time
from contextlib import suppress
from pathlib import Path
from typing import Any

import openml
import xmltodict
from pydantic import BaseModel, ValidationError

from sas_openml._core.files import replacing
from sas_openml._publish.documents import TAG, Result, make_study
from sas_openml._sources.openml import client as openml_client
from sas_openml._sources.openml.client import BRIEF, get, once, retrying
from sas_openml._sources.openml.servers import Mishap, NoReply, ServerError
from sas_openml._store.manifest import Manifest

_FLOW_EXISTS, _ALIAS_TAKEN = 171, 1038


class Receipt(BaseModel):
    """The last upload of a run folder. It lets a grown run extend its study."""

    server: str
    study: str
    """Its id, or its alias if the reply with the id was lost."""
    run_ids: list[int]


def send_flow(flow: Any) -> int:
    def attempt() -> int:
        # `publish` asks first whether the flow exists, and refuses one that knows a stale id.
        flow.flow_id = None
        try:
            return int(flow.publish().flow_id)
        except openml.exceptions.OpenMLServerException as error:
            if error.code != _FLOW_EXISTS:
                raise
            return int(flow.publish().flow_id)

    return retrying(attempt)


def send_run(result: Result, flow_id: int) -> tuple[int, bool]:
    """Return the run's id, and whether it was sent now."""

    def find() -> int | None:
        return min(_listed(result.origin.task_id, result.tag, failed_too=True), default=None)

    def send() -> int:
        try:
            return int(once(result.as_run(flow_id).publish).run_id)
        except Mishap as error:
            if error.code is not None:
                raise
            # With no word from the server, it may have stored the run, or be about to.
            is_at_work = isinstance(error, NoReply)
            for pause in openml_client.PAUSES[: None if is_at_work else BRIEF]:
                time.sleep(pause)
                if stored := retrying(find):
                    return stored
            if is_at_work:
                raise ServerError(str(error)) from None
            raise

    sent = False

    def attempt() -> int:
        nonlocal sent
        if stored := find():
            return stored
        sent = True
        return send()

    return retrying(attempt), sent


def scoring_errors(task_id: int, run_ids: list[int]) -> dict[int, str]:
    """Return the server's reason for each of a task's runs that it has failed to score."""
    stored = retrying(lambda: _listed(task_id, TAG, failed_too=True))
    sound = retrying(lambda: _listed(task_id, TAG, failed_too=False))
    return {
        run_id: _scoring_error(run_id) or stored[run_id] or "it gives no reason"
        for run_id in run_ids
        if run_id in stored and run_id not in sound
    }


def _listed(task_id: int | None, tag: str, *, failed_too: bool) -> dict[int, str]:
    """Return the ids of the runs, each with the error that the listing shows."""
    runs = openml.runs.list_runs(
        tag=tag, task=[task_id], display_errors=failed_too, output_format="dataframe"
    )
    return {int(run.run_id): run.error_message for run in runs.itertuples()}


def _scoring_error(run_id: int) -> str:
    """Only a run's own description has it, and the client drops it from there."""
    address = f"{openml.config.server}/run/{run_id}"
    with suppress(ServerError):
        return retrying(lambda: str(xmltodict.parse(get(address))["oml:run"]["oml:error"] or ""))
    return ""


def send_study(manifest: Manifest, run_ids: list[int], server: str, receipt_path: Path) -> str:
    """Return the id or the alias of a study that holds all the runs."""
    study = None
    with suppress(OSError, ValidationError):
        earlier = Receipt.model_validate_json(receipt_path.read_bytes())
        if earlier.server == server and _extend(earlier, run_ids):
            study = earlier.study
    study = study or retrying(lambda: _create(manifest, run_ids))
    with replacing(receipt_path) as scratch:
        receipt = Receipt(server=server, study=study, run_ids=run_ids)
        scratch.write_text(receipt.model_dump_json(indent=2), encoding="utf-8")
    return study


def _extend(earlier: Receipt, run_ids: list[int]) -> bool:
    """Return whether the earlier study now holds exactly these runs."""
    if not set(earlier.run_ids) <= set(run_ids):
        return False
    if not (new := sorted(set(run_ids) - set(earlier.run_ids))):
        return True
    if not earlier.study.isdecimal():
        return False
    try:
        retrying(lambda: openml.study.attach_to_study(int(earlier.study), new))
    except Mishap:
        raise
    except ServerError:
        return False
    return True


def _create(manifest: Manifest, run_ids: list[int]) -> str:
    """The alias is a hash of the runs, so the server itself refuses a second copy."""
    study = make_study(manifest, run_ids)
    try:
        return str(study.publish().study_id)
    except openml.exceptions.OpenMLServerException as error:
        if error.code != _ALIAS_TAKEN:
            raise
        return str(study.alias)
