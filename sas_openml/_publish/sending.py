"""Send each flow, run and study exactly once, though the server never deduplicates a run."""

from contextlib import suppress
from pathlib import Path
from typing import Any

import openml
from pydantic import BaseModel, ValidationError

from sas_openml._core.files import replacing
from sas_openml._core.manifest import Manifest
from sas_openml._publish.documents import Result, make_study
from sas_openml._sources.openml_client import NoReply, once, retrying
from sas_openml._sources.servers import ServerError

_FLOW_EXISTS, _NO_SUCH_STUDY, _ALIAS_TAKEN = 171, 601, 1038


class Receipt(BaseModel):
    """The last upload of a run folder. It lets a grown run extend its study."""

    server: str
    study_id: int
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
    sent = False

    def attempt() -> int:
        nonlocal sent
        task = [result.origin.task_id]
        found = openml.runs.list_runs(tag=result.tag, task=task, output_format="dataframe")
        if len(found):
            return int(found["run_id"].min())
        sent = True
        try:
            return int(once(result.as_run(flow_id).publish).run_id)
        except NoReply as error:
            # The server may yet store it, and sending it again now would make two.
            raise NoReply(str(error)) from None

    return retrying(attempt), sent


def send_study(manifest: Manifest, run_ids: list[int], server: str, receipt_path: Path) -> int:
    earlier = None
    with suppress(OSError, ValidationError):
        earlier = Receipt.model_validate_json(receipt_path.read_bytes())
    if earlier and earlier.server == server and set(earlier.run_ids) <= set(run_ids):
        study_id = earlier.study_id
        if set(earlier.run_ids) != set(run_ids):
            study_id = _extend_or_create(manifest, run_ids, study_id)
    else:
        study_id = retrying(lambda: _create(manifest, run_ids))
    with replacing(receipt_path) as scratch:
        receipt = Receipt(server=server, study_id=study_id, run_ids=run_ids)
        scratch.write_text(receipt.model_dump_json(indent=2), encoding="utf-8")
    return study_id


def _extend_or_create(manifest: Manifest, run_ids: list[int], study_id: int) -> int:
    def attach() -> None:
        if new := sorted(set(run_ids) - set(openml.study.get_study(study_id).runs or ())):
            openml.study.attach_to_study(study_id, new)

    try:
        retrying(attach)
    except ServerError as error:
        if error.code != _NO_SUCH_STUDY:
            raise
        return retrying(lambda: _create(manifest, run_ids))
    return study_id


def _create(manifest: Manifest, run_ids: list[int]) -> int:
    """The alias is a hash of the runs, so the server itself refuses a second copy."""
    study = make_study(manifest, run_ids)
    try:
        return int(study.publish().study_id)
    except openml.exceptions.OpenMLServerException as error:
        if error.code != _ALIAS_TAKEN:
            raise
        return int(openml.study.get_study(study.alias).study_id)
