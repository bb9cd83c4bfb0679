"""What a mining takes up: commits of the history or merged pull requests, and the statements that come with them."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import UTC

from curation.models import Repository, Revision, Task
from curation.models.github import PullRequest
from curation.services import sites, syncing
from curation.services.offers import Offer, apply, is_whole
from curation.services.options import MineOptions
from curation.services.parallel import Pool
from curation.services.results import Result, result_of
from curation.services.statements import LONGEST_STATEMENT
from curation.services.texts import typed
from harness.errors import PatchmillError
from harness.git.mirror import Commit, Mirror
from harness.github.client import connect
from harness.records import Reason
from harness.sources.pulls import as_one, landed, told_by_messages

DEFAULT_LAST = 100


@dataclass
class Choice:
    private: bool
    commits: list[Commit] = field(default_factory=list)
    """Oldest first, since a commit can share only an earlier one's environment."""
    offers: dict[str, Offer] = field(default_factory=dict)
    ranges: dict[str, list[str]] = field(default_factory=dict)
    """The commits of each rebased pull request that is taken as one, by the last."""
    parts: dict[str, str] = field(default_factory=dict)
    """The id of the task that a commit is already a part of."""
    absent: list[Result] = field(default_factory=list)
    twins: dict[str, Task] = field(default_factory=dict)
    """The task that each duplicate turned out to repeat."""

    def mined_before(self, repository: Repository, commit: Commit) -> Result | None:
        """For a rebased pull request, the task that it or one of its commits has already made."""
        shas = self.ranges.get(commit.sha, ())
        rows = list(repository.commits.filter(sha__in=shas, task__isnull=False))
        if len(rows) == 1:
            self.offers[rows[0].sha] = self.offers[commit.sha]
            return result_of(rows[0], stored=True)
        if not rows:
            return None
        detail = f"Its commits are already {' and '.join(str(row.task) for row in rows)}, which keep their statements."
        return Result(commit.sha, commit.subject, Reason.DUPLICATE.outcome.value, Reason.DUPLICATE.value, detail)

    def settle(self, result: Result) -> Result:
        """Gives the result's task what came with its commit."""
        offer, twin, task_id = self.offers.get(result.commit), self.twins.get(result.commit), result.id
        # The same commit, mined from another clone. That one may be shown to a model, so it gets no private text.
        if twin and twin.current.fix_commit == result.commit and (twin.repository.private or not self.private):
            task_id = twin.public_id
        return apply(offer, task_id, result) if offer and task_id else result


def choose(repository: Repository, mirror: Mirror, options: MineOptions, pool: Pool) -> Choice:
    """Fetches the repository. Only `options.pulls` asks GitHub's API anything."""
    pulls = _synced(repository, mirror, options, pool) if options.pulls else None
    if pulls is None:
        _fetch(repository, pool)
    supplied = _supplied(mirror, options.statements)
    known = PullRequest.objects.filter(link__repository=repository)
    choice = Choice(repository.private)
    if pulls is None:
        _take_history(choice, mirror, options, list(supplied), list(known.exclude(landed=[])))
    else:
        taken = {pull.merge_commit for pull in (*pulls, *known.exclude(task=None))}
        for pull in pulls:
            if _collects(mirror, pull, taken):
                detail, reason = "It brings in other pull requests, which are mined by themselves.", Reason.DUPLICATE
                choice.absent.append(
                    Result(pull.merge_commit, pull.subject, reason.outcome.value, reason.value, detail)
                )
            else:
                _take_pull(choice, mirror, pull)
    for commit in choice.commits:
        shas = choice.ranges.get(commit.sha, [commit.sha])
        if text := "\n\n".join(dict.fromkeys(supplied[sha] for sha in shas if sha in supplied)):
            earlier = choice.offers.get(commit.sha)
            choice.offers[commit.sha] = Offer(text, Revision.Origin.FILE, earlier.pull if earlier else None)
    made = ("landed", "task__public_id", "task__revision__base_commit", "task__revision__fix_commit")
    for shas, task_id, base, fix in known.exclude(task=None).values_list(*made):
        if is_whole(shas, base, fix):
            choice.parts |= dict.fromkeys(shas[:-1], task_id)
    return choice


def _fetch(repository: Repository, pool: Pool) -> None:
    pool.report(f"Fetching {repository.name}")
    sites.fetched(repository)


def _last(options: MineOptions) -> int | None:
    return options.last or (None if options.since or options.commits else DEFAULT_LAST)


def _synced(repository: Repository, mirror: Mirror, options: MineOptions, pool: Pool) -> list[PullRequest]:
    """The chosen pull requests, oldest first, with their issues and their commits."""
    since = options.since and options.since.replace(tzinfo=options.since.tzinfo or UTC)
    with connect(pool.progress.stop) as client:
        depth = (None, None) if options.commits else (_last(options), since)
        link = syncing.sync(client, repository, options.github, *depth, pool.report)
        # After the list, so that the clone has every commit that the list names.
        _fetch(repository, pool)
        newest = link.pulls.order_by("-merged_at", "-number")
        pulls = list((newest.filter(merged_at__gte=since) if since else newest)[: _last(options)])
        pulls = pulls if options.last or since or not options.commits else []
        for revision in options.commits:
            if not (named := newest.filter(merge_commit=mirror.commit(revision).sha).first()):
                raise PatchmillError(
                    f"No pull request of {link.name} was merged as {revision!r}. "
                    "Give a merge, a squash or the last commit of a rebase, or mine it without --pulls."
                )
            pulls.append(named)
        pulls = sorted(dict.fromkeys(pulls), key=lambda pull: (pull.merged_at, pull.number))
        syncing.read_issues(client, link, pulls, pool.report, retry=options.retry)
    tips = set(link.pulls.values_list("merge_commit", flat=True))
    for pull in pulls:
        if not pull.task_id and pull.merge_commit and mirror.has(pull.merge_commit):
            written = [(subject, seconds) for subject, seconds in pull.written]
            pull.landed = [commit.sha for commit in landed(mirror, pull.merge_commit, written, tips)]
            pull.save(update_fields=["landed"])
    return pulls


def _collects(mirror: Mirror, pull: PullRequest, others: set[str]) -> bool:
    """As the merge of a development branch does."""
    if pull.task_id or not (pull.landed and mirror.has(pull.merge_commit)):
        return False
    merge = mirror.commit(pull.merge_commit)
    return len(merge.parents) > 1 and not others.isdisjoint(mirror.brought_in(merge))


def _take_pull(choice: Choice, mirror: Mirror, pull: PullRequest) -> None:
    if not (pull.landed and mirror.has(pull.merge_commit)):
        detail = "The clone lacks the commit that it was merged as: its branch is gone, or the clone is behind."
        if pull.merge_commit and mirror.has(pull.merge_commit):
            detail = "It ends in a merge of the main branch, so its change cannot be told from others'."
        reason = Reason.UNSUPPORTED
        choice.absent.append(Result(pull.merge_commit, pull.subject, reason.outcome.value, reason.value, detail))
    # Pushing a branch can close several pull requests with one commit.
    elif pull.merge_commit not in choice.offers:
        commits = mirror.leading_to(pull.merge_commit, len(pull.landed))[::-1]
        choice.commits.append(as_one(commits, pull.subject))
        origin = Revision.Origin.ISSUE if pull.statement else Revision.Origin.COMMIT
        choice.offers[pull.merge_commit] = Offer(pull.statement or told_by_messages(mirror, commits), origin, pull)
        if commits[1:]:
            choice.ranges[pull.merge_commit] = pull.landed


def _take_history(
    choice: Choice, mirror: Mirror, options: MineOptions, supplied: list[str], pulls: list[PullRequest]
) -> None:
    """A commit that is known as a pull request keeps its issue. A rebased one is whole only when it is retried."""
    named = options.commits or (() if options.last or options.since else supplied)
    commits = sorted(map(mirror.commit, named), key=lambda commit: commit.date)
    if options.last or options.since or not commits:
        last = options.last or (None if options.since else DEFAULT_LAST)
        commits = mirror.history(last, options.since)[::-1] + commits
    by_commit = {pull.merge_commit: pull for pull in pulls}
    for commit in {commit.sha: commit for commit in commits}.values():
        pull = by_commit.get(commit.sha)
        if pull and (not pull.landed[1:] or (options.retry and commit.sha in options.commits)):
            _take_pull(choice, mirror, pull)
        else:
            choice.commits.append(commit)


def _supplied(mirror: Mirror, statements: Mapping[str, str]) -> dict[str, str]:
    found: dict[str, str] = {}
    for revision, text in statements.items():
        statement = typed(text, f"statement of {revision}", LONGEST_STATEMENT)
        if found.setdefault(mirror.commit(revision).sha, statement) != statement:
            raise PatchmillError(f"{revision} is given two different statements, under two names. Keep one.")
    return found
