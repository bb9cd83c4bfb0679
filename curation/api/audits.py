from typing import Literal

from django.http import HttpRequest
from ninja import Field, Router, Schema, Status

from curation.api.access import CURATOR, caller
from curation.api.jobs import JobOut
from curation.api.schemas import Strict
from curation.api.statements import RevisionOut
from curation.models import Job
from curation.services import auditing, audits, statements
from curation.services.tasks import find_task
from curation.views.common import task_named
from harness.audit.fairness.records import Unstated
from harness.audit.strength import Survivor, Unreached

router = Router(tags=["audits"])


class AuditIn(auditing.AuditOptions):
    sandbox: Literal["auto"] = "auto"


class AuditOut(Schema):
    """The fields of a half that is not known are null."""

    id: str
    weak: bool | None
    unfair: bool | None
    tried: int | None
    survivors: list[Survivor] | None
    unreached: list[Unreached] | None
    unbuilt: int | None
    untried: int | None
    reach_problem: str | None
    unstated_names: list[str] | None
    unstated: list[Unstated] | None
    by_patches: bool = Field(description="Fairness was judged without the starting state.")
    stale: bool
    error: str | None


class InterfaceIn(Strict):
    revision: int = Field(description="The number that the edit starts from. It is refused if there is a later one.")


class InterfaceOut(Schema):
    revision: RevisionOut
    withheld: list[str] = Field(description="Left out, because to state them would give the fix away.")


@router.post("/audits", response={202: JobOut}, auth=CURATOR)
def start_audit(request: HttpRequest, body: AuditIn) -> Status[Job]:
    ids = tuple(find_task(each).public_id for each in body.tasks)
    options = auditing.AuditOptions(tasks=ids, **body.model_dump(exclude={"tasks"}))
    return Status(202, auditing.submit(options, caller(request)))


@router.get("/tasks/{task_id}/audit", response=AuditOut)
def get_audit(request: HttpRequest, task_id: str) -> dict[str, object]:
    return audits.report_for(task_named(task_id), caller(request)).as_json()


@router.post("/tasks/{task_id}/interface", response=InterfaceOut)
def add_the_unstated_interface(request: HttpRequest, task_id: str, body: InterfaceIn) -> dict[str, object]:
    task = task_named(task_id)
    proposal = statements.propose_interface(task)
    saved = statements.save(task, caller(request), proposal, revision=body.revision)
    return {"revision": saved, "withheld": proposal.withheld}
