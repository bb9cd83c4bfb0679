from django.http import HttpRequest
from ninja import Field, Router

from curation.api.access import ADMIN, caller
from curation.api.schemas import Strict
from curation.services.plan import status

router = Router(tags=["plan"])


class TargetsIn(Strict):
    targets: dict[str, int] = Field(description="By keys such as `go`, `real` and `go.real`. 0 removes one.")
    version: int | None = Field(None, description="If given, the change is refused for any other version.")


@router.get("/plan", response=status.Plan)
def get_plan(request: HttpRequest) -> status.Plan:
    return status.plan()


@router.patch("/plan", response=status.Plan, auth=ADMIN)
def set_targets(request: HttpRequest, body: TargetsIn) -> status.Plan:
    """Targets that are not given stay as they are."""
    status.set_targets(body.targets, caller(request), version=body.version)
    return status.plan()
