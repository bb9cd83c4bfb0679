from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect
from django.views.decorators.http import require_http_methods, require_POST, require_safe

from curation.errors import NotAllowedError
from curation.models import SpotReview
from curation.services.review import spot
from curation.services.review.policy import Rules
from curation.views.common import form_of, page_of, render, signed_in
from harness.errors import PatchmillError
from harness.statistics import smallest_sample


@require_http_methods(["GET", "HEAD", "POST"])
def index(request: HttpRequest) -> HttpResponse:
    error = ""
    if request.method == "POST":
        try:
            return redirect("spot", spot.draw(form_of(request, spot.Draw), signed_in(request)).pk)
        except NotAllowedError:
            raise
        except PatchmillError as refusal:
            error = str(refusal)
    limit = Rules.now().policy.spot_limit
    context = {
        "page": page_of(request, SpotReview.objects.select_related("repository", "created_by").order_by("-pk")),
        "limit": limit,
        "least": smallest_sample(limit),
        "error": error,
    }
    return render(request, "review/spots.html", context, 400 if error else 200)


@require_safe
def detail(request: HttpRequest, pk: int) -> HttpResponse:
    review = get_object_or_404(SpotReview, pk=pk)
    standing = spot.standing(review)
    context = {
        "spot": review,
        "standing": standing,
        "page": page_of(request, standing.sample, 100),
        "rest": review.batch_size - len(standing.sample),
        "query": f"?spot={pk}",
        "last": request.session.get("last_review"),
    }
    return render(request, "review/spot.html", context)


@require_POST
def accept(request: HttpRequest, pk: int) -> HttpResponse:
    spot.accept_rest(get_object_or_404(SpotReview, pk=pk), signed_in(request))
    return redirect("spot", pk)


@require_POST
def abandon(request: HttpRequest, pk: int) -> HttpResponse:
    spot.abandon(get_object_or_404(SpotReview, pk=pk), signed_in(request))
    return redirect("spot", pk)
