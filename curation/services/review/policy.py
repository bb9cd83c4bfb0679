"""How the team reviews, and so which tasks are reviewed blind."""

from dataclasses import dataclass
from typing import Annotated, Literal

from django.db.models import Q
from pydantic import BaseModel, ConfigDict, Field, ValidationInfo, field_validator
from pydantic_core import PydanticCustomError

from curation.models import Decision, PolicyVersion, Task, User
from curation.services.plan.targets import DEFAULT, planned, require_sound
from harness.errors import PatchmillError


class Policy(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")

    share: float = Field(default=0, ge=0, le=1, description="The share of tasks that several people review, blind.")
    reviewers: int = Field(default=2, ge=2, le=10, description="How many people review each of those.")
    extra_reviewer: bool = Field(default=True, description="Ask one more person when they disagree.")
    on_split: Literal["adjudicate", "worst", "majority"] = Field(
        default="adjudicate", description="What settles a disagreement. A tied majority is adjudicated."
    )
    spot_limit: float = Field(default=0.05, ge=0.001, le=0.5, description="The fault rate that a batch must be under.")
    calibration_entry: int = Field(
        default=3, ge=0, le=100, description="Known-answer tasks that a reviewer starts with."
    )
    calibration_every: int = Field(default=25, ge=0, le=10**4, description="Then one in this many. 0 means none.")
    js_with_ts: bool = Field(default=True, description="The plan adds up the targets of JavaScript and TypeScript.")
    targets: dict[str, Annotated[int, Field(ge=0, le=10**9)]] = Field(
        default=DEFAULT, description="The sourcing plan: tasks wanted, by keys such as `go`, `real` and `go.real`."
    )

    @field_validator("targets")
    @classmethod
    def _sound(cls, targets: dict[str, int], info: ValidationInfo) -> dict[str, int]:
        try:
            require_sound(targets, together=info.data.get("js_with_ts", True))
        except PatchmillError as error:
            raise PydanticCustomError("targets", "{why}", {"why": str(error).rstrip(".")}) from error
        return targets

    @property
    def plan(self) -> dict[str, int]:
        return planned(self.targets, together=self.js_with_ts)


@dataclass(frozen=True)
class Rules:
    """The policy, for the team as it is."""

    policy: Policy
    version: int
    people: int

    @classmethod
    def now(cls) -> "Rules":
        row = PolicyVersion.objects.order_by("pk").last()
        policy = Policy.model_validate(row.data) if row else Policy()
        return cls(policy, row.pk if row else 0, User.objects.filter(is_active=True).count())

    @property
    def share(self) -> float:
        return self.policy.share if self.people > 1 else 0

    def reviews_wanted(self, task: Task) -> int:
        return min(self.policy.reviewers, self.people) if task.draw < self.share else 1

    def is_blind(self, task: Task) -> bool:
        return task.review == Task.Review.PENDING and (task.draw < self.share or bool(task.known_answer))

    def is_first_look(self, task: Task, reviewer: User) -> bool:
        """Whether what the reviewer says now counts as blind."""
        return self.is_blind(task) and not task.current.decisions.filter(reviewer=reviewer, blind=True).exists()

    def is_sealed(self, task: Task, viewer: User) -> bool:
        """Whether colleagues' work on the task is hidden from the viewer."""
        return self.is_blind(task) and not viewer.decisions.filter(revision=task.revision_id, stands=True).exists()

    def sealed(self, viewer: User, task: str = "") -> Q:
        """`is_sealed`, for a query that reaches the task by the prefix `task`."""
        decided = Decision.objects.filter(reviewer=viewer, stands=True).values("revision")
        blind = Q(**{f"{task}draw__lt": self.share}) | Q(**{f"{task}known_answer__gt": ""})
        return Q(**{f"{task}review": Task.Review.PENDING}) & blind & ~Q(**{f"{task}revision__in": decided})
