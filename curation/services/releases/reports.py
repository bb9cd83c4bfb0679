"""Releases as commands, pages and the API show them."""

from typing import Any

from django.db.models import Count, OuterRef, Prefetch, QuerySet, Subquery
from django.db.models.functions import Coalesce

from curation.models import Member, Release, Verification
from curation.services.releases.documents import COLUMNS, lines_of
from harness import serialise
from harness.formats.manifest import Difference, Line, difference
from harness.formats.release_card import Summary


def releases() -> QuerySet[Release]:
    """Newest first, each with how many of its tasks are `decayed`."""
    flagged = Member.objects.filter(release=OuterRef("pk"), decay__isnull=False)
    counted = Coalesce(Subquery(flagged.values("release").annotate(tasks=Count("pk")).values("tasks")), 0)
    listed = Release.objects.select_related("created_by").defer("card", "summary")
    return listed.annotate(decayed=counted).order_by("-pk")


def members(release: Release, *, decayed: bool | None = None) -> QuerySet[Member]:
    found = release.members.order_by("task_id")
    found = found if decayed is None else found.filter(decay__isnull=not decayed)
    return found.prefetch_related(Prefetch("decay", Verification.objects.defer("packed_evidence")))


def summary_of(release: Release) -> Summary:
    return serialise.load(Summary, release.summary)


def compare(old: Release, new: Release) -> Difference:
    return difference(lines_of(old), lines_of(new))


def release_json(release: Release) -> dict[str, Any]:
    decayed = getattr(release, "decayed", None)
    return {
        "name": release.name,
        "tasks": release.size,
        "decayed": members(release, decayed=True).count() if decayed is None else decayed,
        "public": release.public,
        "bundled": release.bundled,
        "hash": release.digest,
        "options": release.options,
        "created_by": release.created_by.name if release.created_by else None,
        "created_at": release.created_at.isoformat(),
    }


def member_json(member: Member) -> dict[str, Any]:
    line = Line._make(getattr(member, name) for name in COLUMNS)
    decay = member.decay and {
        "verification": member.decay.pk,
        "reason": member.decay.reason,
        "detail": member.decay.detail,
        "found_at": member.decay.created_at.isoformat(),
    }
    return line._asdict() | {"accepted_by": member.basis, "decay": decay}
