"""Editing a statement, and its revisions."""

from itertools import pairwise

from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.views.decorators.http import require_http_methods, require_POST, require_safe
from pydantic import BaseModel

from curation.errors import ConflictError
from curation.models import Revision, Task
from curation.services import statements
from curation.views import spans
from curation.views.common import form_of, render, signed_in, task_named
from curation.views.reviews import back_to, scope_query
from harness.errors import PatchmillError
from harness.llm.settings import configured_model
from harness.statements.anchors import Piece, compare


class Edit(BaseModel):
    statement: str = ""
    origin: str = "edit"
    revision: int | None = None
    action: str = "screen"
    finding: int | None = None


@require_http_methods(["GET", "HEAD", "POST"])
def edit(request: HttpRequest, task_id: str) -> HttpResponse:
    """Whatever is refused, the page comes back with the text that was typed."""
    task = task_named(task_id)
    form = form_of(request, Edit) if request.method == "POST" else Edit(statement=task.current.statement)
    proposal, error, status = None, "", 200
    try:
        if form.action == "redaction":
            proposal = statements.propose_redaction(task, signed_in(request))
        elif form.action == "tests" or form.action == "model":
            proposal = statements.propose_draft(task, "tests" if form.action == "tests" else "model")
        else:
            proposal = statements.propose(task, form.statement, form.origin)
        if form.action == "save":
            return _saved(request, task, proposal, form.revision)
    except ConflictError:
        who = task.current.author or "A job"
        error, status = f"{who} has saved another statement meanwhile. Compare yours with it, and save again.", 409
    except PatchmillError as refusal:
        error, status = str(refusal), 400
    text = proposal.statement if proposal else form.statement
    context = {
        "task": task,
        "text": text,
        "origin": proposal.origin if proposal else form.origin,
        # A draft or a preview must not hide that the statement has changed under the editor.
        "number": task.current.number if status == 409 else form.revision or task.current.number,
        "proposal": proposal,
        "origin_title": dict(Revision.Origin.choices).get(proposal.origin if proposal else form.origin),
        "query": scope_query(request),
        "segments": spans.of_proposal(proposal) if proposal else (),
        "changes": _changes(task.current.statement, text) if text != task.current.statement else (),
        "model": configured_model(),
        "error": error,
    }
    return render(request, "statements/edit.html", context, status)


@require_POST
def redact(request: HttpRequest, task_id: str) -> HttpResponse:
    task, form = task_named(task_id), form_of(request, Edit)
    proposal = statements.propose_redaction(task, signed_in(request), [form.finding] if form.finding else [])
    return _saved(request, task, proposal, form.revision or task.current.number)


def _saved(request: HttpRequest, task: Task, proposal: statements.Proposal, number: int | None) -> HttpResponse:
    saved = statements.save(task, signed_in(request), proposal, revision=number)
    found = "It still leaks." if proposal.leaks else "The screen finds no leak in it."
    found += f" {proposal.thin} Edit it, or draft one." if proposal.thin else ""
    messages.success(request, f"Saved as revision {saved.number}. {found}" if saved.number != number else "No change.")
    return back_to(request, task)


@require_safe
def revisions(request: HttpRequest, task_id: str) -> HttpResponse:
    task = task_named(task_id)
    every = list(statements.revisions(task))
    steps = [(new, _changes(old.statement, new.statement)) for old, new in pairwise([every[0], *every])]
    return render(request, "statements/revisions.html", {"task": task, "steps": steps[::-1]})


def _changes(old: str, new: str) -> list[Piece]:
    """A rewrite is shown whole: the few words that it shares by chance would only chop it up."""
    pieces = list(compare(old, new))
    kept = sum(len(piece.old.strip()) for piece in pieces if piece.old == piece.new)
    return pieces if old == new or kept * 3 >= min(len(old), len(new)) else [Piece(f"{old}\n\n", new, 0, 0)]
