from datetime import datetime
from typing import Any

from django.db.models import QuerySet
from django.http import HttpRequest
from django.shortcuts import get_object_or_404
from ninja import Field, Router, Schema
from ninja.pagination import paginate

from curation.api.access import CURATOR, caller
from curation.api.paging import Pages
from curation.models import SpotReview
from curation.services.review import spot

router = Router(tags=["spot review"])


class SpotOut(Schema):
    id: int
    repository_id: int | None
    language: str
    source: str
    seed: int
    batch_size: int
    limit: float
    state: SpotReview.State
    accepted: int
    created_at: datetime


class SpotDetail(SpotOut):
    sample: dict[str, spot.Result]
    judged: int
    faults: int
    rate: float | None
    bound: float = Field(description="With 95% confidence, the batch's fault rate is under this.")
    overturned: bool = Field(description="It was accepted, and its bound has passed the limit since.")
    refusal: str = Field(description="Why the rest cannot be accepted now. Empty when it can.")


@router.get("/spot-reviews", response=list[SpotOut])
@paginate(Pages)
def list_spot_reviews(request: HttpRequest) -> QuerySet[SpotReview]:
    return SpotReview.objects.order_by("-pk")


@router.post("/spot-reviews", response=SpotDetail, auth=CURATOR)
def draw_a_sample(request: HttpRequest, body: spot.Draw) -> dict[str, Any]:
    return spot.report(spot.draw(body, caller(request)))


@router.get("/spot-reviews/{int:spot_id}", response=SpotDetail)
def get_spot_review(request: HttpRequest, spot_id: int) -> dict[str, Any]:
    return spot.report(get_object_or_404(SpotReview, pk=spot_id))


@router.post("/spot-reviews/{int:spot_id}/accept", response=SpotDetail, auth=CURATOR)
def accept_the_rest(request: HttpRequest, spot_id: int) -> dict[str, Any]:
    review = get_object_or_404(SpotReview, pk=spot_id)
    spot.accept_rest(review, caller(request))
    return spot.report(review)


@router.post("/spot-reviews/{int:spot_id}/abandon", response=SpotDetail, auth=CURATOR)
def abandon(request: HttpRequest, spot_id: int) -> dict[str, Any]:
    review = get_object_or_404(SpotReview, pk=spot_id)
    spot.abandon(review, caller(request))
    return spot.report(review)
