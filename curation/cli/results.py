"""Shows what `mine` and `verify` found."""

import shlex
from collections import Counter
from collections.abc import Generator, Sequence
from contextlib import closing
from dataclasses import asdict, dataclass, field

from curation.cli.comparisons import describe
from curation.cli.output import Part, emit, say, shorten
from curation.services.results import NOT_AT_HAND, Result, RowResult
from harness.records import NOT_CANDIDATES, Outcome, Reason
from harness.wording import count

STYLES = {Outcome.VERIFIED: "green", Outcome.REJECTED: "yellow", Outcome.ERROR: "red"}
INDENT = " " * 10


@dataclass
class Tally:
    reasons: Counter[Reason] = field(default_factory=Counter)
    verified: int = 0
    leaks: int = 0
    exit_code_only: int = 0
    stored: int = 0
    not_at_hand: int = 0
    differing: int = 0
    """Verified tasks whose rows list other tests than we found."""

    @property
    def total(self) -> int:
        return self.verified + self.reasons.total()

    def add(self, result: Result) -> None:
        if result.cause == NOT_AT_HAND:
            self.not_at_hand += 1
        elif result.reason:
            self.reasons[Reason(result.reason)] += 1
        else:
            self.verified += 1
            self.leaks += result.leaks
            if isinstance(result, RowResult) and (found := result.comparison):
                self.differing += bool(found["lines"] and found["fail_to_pass"]["theirs"])
            self.exit_code_only += "exit_code_only" in result.labels and not result.leaks
        self.stored += result.stored


def show_results(results: Generator[Result, None, None], *, json: bool) -> Tally:
    tally = Tally()
    with closing(results):
        for result in results:
            tally.add(result)
            if json:
                emit(asdict(result))
            # Commits that are no candidates are most of any history, so they are counted and not listed.
            elif result.cause != NOT_AT_HAND and (result.id or result.reason not in NOT_CANDIDATES):
                _show(result)
    return tally


def _show(result: Result) -> None:
    outcome = Outcome(result.outcome)
    name = shorten(result.source_id, 72) if isinstance(result, RowResult) and result.source_id else result.commit[:10]
    say((f"{outcome:<10}", STYLES[outcome]), (name, "dim"), "  ", shorten(result.subject, max(30, 82 - len(name))))
    task: list[Part] = [(result.id, "bold"), "  "] if result.id else []
    if result.reason:
        say(INDENT, *task, (f"{result.reason}: {shorten(result.detail, 300)}", "dim"))
    else:
        tests = f"{len(result.fail_to_pass)} fail to pass, {len(result.pass_to_pass)} pass to pass"
        tests += "; a project that it changes was not run" * ("unchecked_project" in result.labels)
        tests += "; a model wrote part of the recipe" * ("model_made_recipe" in result.labels)
        tests = "no per-test evidence: judged by an exit code" if "exit_code_only" in result.labels else tests
        fault = "  statement leaks the fix" if result.leaks else "  statement is thin" if result.thin else ""
        say(INDENT, *task, (tests, "dim"), (fault, "yellow"))
    for remark in filter(None, (result.statement, result.repair)):
        say(INDENT, (shorten(remark, 300), "dim"))
    if isinstance(result, RowResult):
        if result.mended:
            say(INDENT, (shorten(f"mended: {'; '.join(result.mended)}", 300), "dim"))
        for line in describe(result.comparison) if result.comparison else ():
            say(INDENT, line)


def show_funnel(tally: Tally, repo: str, paths: Sequence[str], *, pulls: bool = False) -> None:
    skipped = [reason for reason in tally.reasons if reason in NOT_CANDIDATES]
    candidates = tally.total - sum(tally.reasons[reason] for reason in skipped)
    say()
    _step(
        tally.total,
        ("pull request" if pulls else "commit") + "s" * (tally.total != 1),
        f"{tally.stored} known from an earlier run" if tally.stored else "",
    )
    _step(candidates, "candidate" if candidates == 1 else "candidates", _losses(tally, skipped))
    _step(tally.verified, "verified", _losses(tally, [each for each in tally.reasons if each not in skipped]))
    held_back = {"leaking": tally.leaks, "judged by an exit code": tally.exit_code_only}
    why = ", ".join(f"{number} {words}" for words, number in held_back.items() if number)
    _step(tally.verified - sum(held_back.values()), "releasable", why and f"left out: {why}")
    say()
    if tally.leaks:
        _suggest("Repair the statements:", "patchmill repair")
    if tally.verified:
        _suggest("Review the tasks:", "patchmill serve")
        _suggest("Or export them unreviewed:", "patchmill export --out dataset --status verified")
    elif not candidates and tally.reasons[Reason.NO_PARENT]:
        say("That is all of its history. If it is a shallow clone, run `git fetch --unshallow` there and mine again.")
    elif pulls and not tally.total:
        _suggest("Mine its history instead:", f"patchmill mine {shlex.quote(repo)}")
    elif not candidates:
        chosen = shlex.join([repo, *["--pulls"] * pulls, *(word for path in paths for word in ("--path", path))])
        _suggest("Look further back:", f"patchmill mine {chosen} --last {max(500, 5 * tally.total)}")
    else:
        _suggest("Read the logs:", "patchmill serve")
    if tally.reasons[Reason.ENVIRONMENT] or tally.reasons[Reason.NO_RESULTS]:
        _suggest("Check how it is built:", f"patchmill recipe {shlex.quote(repo)}")
    if tally.reasons[Reason.TIMEOUT]:
        _suggest("Allow the tests more time:", "add --timeout SECONDS")


def show_verified(tally: Tally) -> None:
    if tally.total:
        losses = _losses(tally, list(tally.reasons))
        say()
        say(
            (f"{tally.verified} of {count(tally.total, 'task')} verified", "bold"),
            f", {tally.differing} of them with other test lists than were published" if tally.differing else "",
            f"; {losses}" if losses else "",
        )
    elif not tally.not_at_hand:
        _suggest("There are no tasks yet:", "patchmill mine REPO")
    if tally.not_at_hand:
        say(f"Not tried: {count(tally.not_at_hand, 'imported task')} from repositories that are not on this machine.")
        _suggest("Give a clone:", "patchmill verify --repo NAME=PATH")
        _suggest("Or have them cloned:", "patchmill verify --dataset NAME")


def _losses(tally: Tally, reasons: list[Reason]) -> str:
    listed = ", ".join(f"{number} {reason}" for reason, number in tally.reasons.most_common() if reason in reasons)
    return f"left out: {listed}" if listed else ""


def _step(number: int, label: str, remark: str) -> None:
    say((f"{number:>8,}", "bold"), f"  {label:<11} " if remark else f"  {label}", (remark, "dim"))


def _suggest(purpose: str, command: str) -> None:
    say(f"{purpose:<28}", (command, "cyan"))
