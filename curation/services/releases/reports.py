"""Releases as commands, pages and the API show them."""

from typing import Any

from django.db.models import Count, OuterRef, Prefetch, QuerySet, Subquery
from django.db.models.functions import Coalesce

from curation.models import Member, Release, User, Verification
from curation.services import downloads, exports
from curation.services.listings import text_for
from curation.services.releases.documents import COLUMNS, lines_of
from harness import serialise
from harness.errors import PatchmillError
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


def download_refusal(release: Release, format: str, reader: User) -> str:
    """Why the reader would not get its zip, or ""."""
    options = exports.ExportOptions(release=release.name, format=format)
    try:
        exports.checked_release(options)
    except PatchmillError as refusal:
        return str(refusal)
    return "" if downloads.may_download(options, reader) else downloads.CURATORS_ONLY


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
    return line._asdict() | {"accepted_by": member.basis, "decay": decay_json(member)}


def decay_json(member: Member, reader: User | None = None) -> dict[str, Any] | None:
    """Without a reader, nothing is hidden."""
    if (flag := member.decay) is None:
        return None
    detail = text_for(reader, flag.detail, member.task.repository) if reader else flag.detail
    return {"verification": flag.pk, "reason": flag.reason, "detail": detail, "found_at": flag.created_at.isoformat()}
