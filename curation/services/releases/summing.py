"""The figures and rules on a release's card."""

from collections import Counter
from collections.abc import Iterable, Iterator
from datetime import UTC

from curation.models import Task
from curation.services.licences.gate import PublicGate
from curation.services.releases.choosing import AUDIT_RESULTS, Chosen
from curation.services.releases.freezing import Frozen
from curation.services.releases.options import Wanted
from harness.formats.release_card import COVERAGE, Summary, counts

COVERAGE_OF: dict[str, str] = {
    Task.Basis.REVIEW: "person",
    Task.Basis.ADJUDICATION: "person",
    Task.Basis.SPOT: "spot",
    Task.Basis.BULK: "bulk",
    "": "none",
}
_SWITCHES = {
    "keep_leaks": "Tasks whose statement gives the fix away were kept.",
    "keep_exit_code": "Tasks that are judged by an exit code alone were kept.",
    "require_strong": "Only tasks whose audit found no wrong patch that passes.",
    "require_fair": "Only tasks whose audit found nothing unstated.",
    "one_per_group": "One task of each group of near-duplicates.",
    "bundle": "Each starting state is bundled, so checkout and score need no repository.",
}


def summarise(wanted: Wanted, chosen: Chosen, frozen: Frozen, gate: PublicGate) -> Summary:
    tasks, lines = chosen.tasks, frozen.lines
    days = [moment.astimezone(UTC).date() for task in tasks if (moment := task.current.fixed_at)]
    datasets = filter(None, map(gate.dataset_of, tasks))
    return Summary(
        languages=counts(Counter((line.language, line.source) for line in lines)),
        origins=counts(Counter((line.origin, "") for line in lines)),
        repositories=counts(Counter((line.repo, line.licence) for line in lines)),
        datasets=counts(Counter((each.name, each.licence) for each in datasets)),
        coverage=dict.fromkeys(COVERAGE, 0) | Counter(COVERAGE_OF[task.basis] for task in tasks),
        audit={result: sum(map(holds, tasks)) for result, holds in AUDIT_RESULTS.items()},
        leaking=sum(task.leaks for task in tasks),
        exit_code_only=frozen.exit_code_only,
        earliest=min(days, default=None),
        latest=max(days, default=None),
        undated=len(tasks) - len(days),
        rules=tuple(_rules(wanted, chosen, gate.allowed)),
        shortfall=chosen.shortfall,
    )


def _rules(wanted: Wanted, chosen: Chosen, allowed: Iterable[str]) -> Iterator[str]:
    yield "Verified and accepted." if wanted.status == "accepted" else "Verified, and accepted or not yet reviewed."
    if not wanted.keep_leaks:
        yield "No statement was found to give the fix away."
    if wanted.after:
        yield f"Dated after {wanted.after}."
    for what, names in (
        ("repository", wanted.repositories),
        ("language", wanted.languages),
        ("source", wanted.sources),
    ):
        if names:
            yield f"By {what}: {', '.join(names)}."
    if wanted.audit:
        yield f"By audit result: {' and '.join(wanted.audit)}."
    if wanted.plan:
        targets = ", ".join(f"{key} {tasks:,}" for key, tasks in chosen.targets.items())
        yield f"Filled to a sourcing plan, real tasks first: {targets}."
    if wanted.public:
        yield f"No private repository, and only these licences: {', '.join(sorted(allowed))}."
    yield from (words for name, words in _SWITCHES.items() if getattr(wanted, name))
