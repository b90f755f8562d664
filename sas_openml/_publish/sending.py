"""Send each flow, run and study to OpenML exactly once.

A request whose reply is lost may have been carried out, and the server stores a run as often as
it is sent. So each function here first finds out what the server already has.
"""

import inspect
import json
import time
from collections.abc import Container, Iterator
from contextlib import suppress
from functools import partial
from pathlib import Path

import openml
from openml.base import OpenMLBase

from sas_openml._core.files import replacing
from sas_openml._publish.documents import DEFAULT_TITLE, TAG, Flow, Study, Submission
from sas_openml._sources.openml import client as openml_client
from sas_openml._sources.openml.client import Client
from sas_openml._sources.openml.servers import Code, Mishap, NoReply, ServerError


def send_flow(client: Client, flow: Flow) -> int:
    """Return a flow's id, and send the flow first if the server lacks it."""

    def find_or_publish() -> int:
        flow_id = openml.flows.flow_exists(flow.name, flow.version)
        if flow_id:
            return int(flow_id)
        # A flow's own `publish` would then read it back, with the key in the address.
        return int(OpenMLBase.publish(flow.for_openml()).flow_id)

    def attempt() -> int:
        try:
            return client.call(find_or_publish, with_key=True)
        except ServerError as error:
            if error.code == Code.FLOW_EXISTS:  # it came in between, so the next attempt finds it
                raise Mishap(str(error), error.code) from None
            raise

    return client.retrying(attempt)


def send_run(client: Client, submission: Submission, flow_id: int) -> tuple[int, bool]:
    """Return a run's id, and whether it was sent now."""
    is_sent = False

    def upload() -> int:
        reply = client.plain.upload("run/", submission.files(flow_id))  # `files` says why
        return int(reply["oml:upload_run"]["oml:run_id"])

    def attempt() -> int:
        nonlocal is_sent
        run_id = _stored_run(client, submission)
        if run_id:
            return run_id
        is_sent = True
        try:
            return client.once(upload)
        except Mishap as error:
            if error.code is not None:  # the server itself has said that it stored nothing
                raise
            return _await_run(client, submission, error)

    run_id = client.retrying(attempt)
    return run_id, is_sent


def _await_run(client: Client, submission: Submission, lost_reply: Mishap) -> int:
    """Return the id of a run whose upload got no usable reply, if the server stores it anyway."""
    may_be_at_work = isinstance(lost_reply, NoReply)
    pauses = openml_client.PAUSES
    if not may_be_at_work:
        pauses = pauses[: openml_client.N_BRIEF_PAUSES]
    for pause in pauses:
        time.sleep(pause)
        run_id = client.retrying(partial(_stored_run, client, submission))
        if run_id:
            return run_id
    if may_be_at_work:  # The run may still arrive, so this error is none that is tried again.
        raise ServerError(str(lost_reply)) from None
    raise lost_reply


def _stored_run(client: Client, submission: Submission) -> int | None:
    runs = _listed_runs(client, submission.origin.task_id, submission.tag)
    return min(runs, default=None)


def scoring_errors(
    client: Client, task_id: int | None, run_ids: Container[int]
) -> Iterator[tuple[int, str]]:
    """Yield each of these runs on a task that the server has failed to score, with its reason."""
    stored = client.retrying(partial(_listed_runs, client, task_id, TAG))
    sound = client.retrying(partial(_listed_runs, client, task_id, TAG, failed_too=False))
    for run_id, reason in stored.items():
        if run_id in run_ids and run_id not in sound:
            with suppress(ServerError):  # The list often lacks what the run's own page says.
                reason = client.retrying(partial(_scoring_error, client, run_id)) or reason
            yield run_id, reason or "it gives no reason"


def _scoring_error(client: Client, run_id: int) -> str:
    """Return the error on a run's own page, which the package's `get_run` drops."""
    run = client.plain.get(f"run/{run_id}")["oml:run"]
    return str(run.get("oml:error") or "")


def _listed_runs(
    client: Client, task_id: int | None, tag: str, *, failed_too: bool = True
) -> dict[int, str]:
    """Return the error message, which is mostly empty, of each run on a task that has a tag."""
    options = {"tag": tag, "task": [task_id], "display_errors": failed_too}
    # From openml 0.16 the list is always a frame, and this argument is gone.
    if "output_format" in inspect.signature(openml.runs.list_runs).parameters:
        options["output_format"] = "dataframe"
    runs = client.call(partial(openml.runs.list_runs, **options))
    return {int(run.run_id): run.error_message for run in runs.itertuples()}


def send_study(client: Client, study: Study, receipt: Path) -> str:
    """Return a study's id, or its alias if the reply with the id was lost.

    The `receipt` file names the study, so that a later upload with more runs can extend it.
    """
    name = _extend_earlier_study(client, study, receipt)
    if name is None:
        name = client.retrying(partial(_create_study, client, study))
    record = {
        "server": client.server,
        "study": name,
        "title": study.title,
        "run_ids": study.run_ids,
    }
    with replacing(receipt) as scratch:
        scratch.write_text(json.dumps(record))
    return name


def _extend_earlier_study(client: Client, study: Study, receipt: Path) -> str | None:
    """Return the study that the receipt names, if it can be made into this one.

    A study can gain runs, but it cannot be renamed.
    """
    try:
        earlier = json.loads(receipt.read_bytes())
        earlier_runs = set(earlier["run_ids"])
        if earlier["server"] != client.server or not earlier_runs <= set(study.run_ids):
            return None
        if earlier.get("title", DEFAULT_TITLE) != study.title:
            return None
        new_runs = sorted(set(study.run_ids) - earlier_runs)
        if new_runs:
            attach = partial(openml.study.attach_to_study, int(earlier["study"]), new_runs)
            client.retrying(partial(client.call, attach, with_key=True))
        return str(earlier["study"])
    except Mishap:
        raise
    except (OSError, ValueError, KeyError, TypeError):  # no receipt, an alias, or a refusal
        return None


def _create_study(client: Client, study: Study) -> str:
    """Send a study. Its alias is a hash of its content, so the server refuses a second copy."""
    try:
        published = client.call(study.for_openml().publish, with_key=True)
    except ServerError as error:
        if error.code == Code.ALIAS_TAKEN:
            return study.alias
        raise
    return str(published.study_id)
