"""Send each flow, run and study exactly once, though the server never deduplicates a run."""

import json
import time
from collections.abc import Container, Iterator
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any

import openml
import xmltodict
from openml.exceptions import OpenMLServerException

from sas_openml._core.files import replacing
from sas_openml._publish.documents import TAG, Submission
from sas_openml._sources.openml import client
from sas_openml._sources.openml.client import BRIEF, get, once, retrying
from sas_openml._sources.openml.servers import Mishap, NoReply, ServerError

_FLOW_EXISTS, _ALIAS_TAKEN = 171, 1038


def send_flow(flow: Any) -> int:
    # `publish` asks first whether the flow exists, and refuses one that knows a stale id.
    flow.flow_id = None
    try:
        return int(flow.publish().flow_id)
    except OpenMLServerException as error:
        if error.code != _FLOW_EXISTS:
            raise
        return int(flow.publish().flow_id)


def send_run(one: Submission, flow_id: int) -> tuple[int, bool]:
    """Return the run's id, and whether it was sent now."""
    is_sent = False

    def find() -> int | None:
        return min(_listed(one.origin.task_id, one.tag), default=None)

    def attempt() -> int:
        nonlocal is_sent
        if stored := find():
            return stored
        is_sent = True
        try:
            return int(once(one.as_run(flow_id).publish).run_id)
        except Mishap as error:
            if error.code is None:  # the server may have stored the run, or be about to
                for pause in client.PAUSES[: None if isinstance(error, NoReply) else BRIEF]:
                    time.sleep(pause)
                    if stored := retrying(find):
                        return stored
                if isinstance(error, NoReply):
                    raise ServerError(str(error)) from None
            raise

    return retrying(attempt), is_sent


def scoring_errors(task_id: int | None, run_ids: Container[int]) -> Iterator[tuple[int, str]]:
    """Yield each of these runs on a task that the server has failed to score, with its reason."""
    stored = retrying(partial(_listed, task_id, TAG))
    sound = retrying(partial(_listed, task_id, TAG, failed_too=False))
    for run_id in (one for one in stored if one in run_ids and one not in sound):
        reason = stored[run_id]
        with suppress(ServerError):  # the client drops it from the run's description
            reason = retrying(partial(_described_error, run_id)) or reason
        yield run_id, reason or "it gives no reason"


def _described_error(run_id: int) -> Any:
    return xmltodict.parse(get(f"{openml.config.server}/run/{run_id}"))["oml:run"]["oml:error"]


def _listed(task_id: int | None, tag: str, *, failed_too: bool = True) -> dict[int, str]:
    runs = openml.runs.list_runs(
        tag=tag, task=[task_id], display_errors=failed_too, output_format="dataframe"
    )
    return {int(run.run_id): run.error_message for run in runs.itertuples()}


def send_study(study: Any, server: str, receipt: Path) -> str:
    """Return its id, or its alias if the reply was lost. A receipt lets a grown run extend it."""
    name = _extended(study.runs, server, receipt) or retrying(lambda: _create(study))
    with replacing(receipt) as scratch:
        scratch.write_text(json.dumps({"server": server, "study": name, "run_ids": study.runs}))
    return name


def _extended(run_ids: list[int], server: str, receipt: Path) -> str | None:
    """Return the earlier study, if it now holds exactly these runs."""
    try:
        earlier = json.loads(receipt.read_bytes())
        if earlier["server"] != server or not {*earlier["run_ids"]} <= {*run_ids}:
            return None
        if new := sorted({*run_ids} - {*earlier["run_ids"]}):
            study_id = int(earlier["study"])
            retrying(lambda: openml.study.attach_to_study(study_id, new))
        return str(earlier["study"])
    except Mishap:
        raise
    except (OSError, ValueError, KeyError, TypeError):  # no receipt, an alias, or a refusal
        return None


def _create(study: Any) -> str:
    """The alias is a hash of the runs, so the server itself refuses a second copy."""
    try:
        return str(study.publish().study_id)
    except OpenMLServerException as error:
        if error.code != _ALIAS_TAKEN:
            raise
        return str(study.alias)
