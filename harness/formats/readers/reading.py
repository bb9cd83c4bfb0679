"""One row as a task: its format's reading, checked, with the rest of its fields kept."""

import re
from dataclasses import replace

from harness import diffs
from harness.formats import carried
from harness.formats.dates import DateOrder, moment
from harness.formats.published import Published
from harness.formats.readers.cells import Cells, as_json
from harness.formats.readers.language import language_of
from harness.formats.readers.registry import READERS
from harness.formats.row import Row, RowError
from harness.git.locations import without_credentials
from harness.github.host import NAME
from harness.records import printable

LONGEST_ID = 300
_ON_GITHUB = re.compile(rf"(?:(?:https?://(?:www\.)?|git@)?github\.com[/:])?({NAME})", re.IGNORECASE)
_HTTPS = re.compile(r"https://[A-Za-z0-9][A-Za-z0-9.-]*(?::\d{1,5})?(?:/[\w~-][\w.~-]*)+/?", re.ASCII)
_HASH = re.compile(r"[0-9a-fA-F]{7,64}")
_NOT_UTF_8 = re.compile("[\udc80-\udcff]")


def read_task(row: Row, format: str, dates: DateOrder | None = None) -> Published:
    """Raises RowError."""
    if not row.id:
        raise RowError("it has no instance_id")
    cells = Cells(row, dates)
    task = READERS[format].read(cells)
    if note := cells.text(carried.FIELD):
        return _checked(carried.restored(task, note))
    stated = task.candidate.language or str(row.get("language", "repo_language", "lang") or "").strip()
    language = stated if task.setup else language_of(task, stated)
    fields = {**cells.rest(), **task.fields}
    return _checked(replace(task, candidate=replace(task.candidate, language=language), fields=fields))


def address_of(repo: str) -> str | None:
    """Where a row's repository may be fetched from: never a path, and by no transport but https."""
    if re.fullmatch(NAME, repo):
        return f"https://github.com/{repo}"
    return repo if _HTTPS.fullmatch(repo) else None


def repository_name(text: str) -> str:
    """As mining names it: `owner/name` for any spelling of one on GitHub."""
    name = without_credentials(text)
    on_github = _ON_GITHUB.fullmatch(name.removesuffix("/").removesuffix(".git"))
    return on_github[1] if on_github else name


def _checked(task: Published) -> Published:
    candidate, repo = task.candidate, repository_name(task.repo)
    for name in (task.source_id, task.earlier_id):
        if len(name) > LONGEST_ID or not name.isprintable():
            raise RowError(f"its id must be at most {LONGEST_ID} printable characters")
    is_plain = re.fullmatch(r"|\w[\w .+-]*|(?:https?|ssh|git)://\w\S+|\w[\w.-]*@\w[\w.-]*:[^\s:]+", repo)
    if len(repo) > 500 or not repo.isprintable() or not (is_plain or address_of(repo)):
        raise RowError(f"its repo {printable(repo[:80])!r} is neither owner/name nor a git URL")
    for name, commit in (("base commit", candidate.base_commit), ("fixing commit", candidate.commit)):
        if commit and not _HASH.fullmatch(commit):
            raise RowError(f"its {name} {printable(commit[:80])!r} is not a commit's hash")
    patches = {"gold patch": candidate.gold_patch, "test patch": candidate.test_patch, "bug patch": candidate.bug_patch}
    for name, patch in patches.items():
        if patch and not diffs.parse(patch):
            raise RowError(f"its {name} is not a diff: it starts {patch[:40].decode(errors='replace')!r}")
    if not (candidate.gold_patch or candidate.statement.strip()):
        raise RowError("it has neither a statement nor a patch")
    if _NOT_UTF_8.search(candidate.statement):
        raise RowError("its statement is not UTF-8. Save the file as UTF-8")
    if task.source not in ("real", "synthetic") or not re.fullmatch(r"[a-z]{1,16}", candidate.language):
        raise RowError("its source must be real or synthetic, and its language one word in lower case")
    statement, base = printable(candidate.statement), candidate.base_commit.lower()
    candidate = replace(candidate, statement=statement, base_commit=base, date=moment(candidate.date))
    return replace(
        task, repo=repo, candidate=candidate, fields=as_json(task.fields), origin=printable(task.origin)[:200]
    )
