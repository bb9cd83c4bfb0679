"""Our own bare copy of a repository, so that the user's is only ever fetched from."""

import os
import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import UTC, datetime
from functools import partial
from pathlib import Path

from harness.errors import PatchmillError
from harness.git.growth import Growth, TooLargeError
from harness.git.locations import without_credentials
from harness.git.process import GitError, git, own_environment, users_environment
from harness.git.redirects import Guard, is_redirect, reach
from harness.github import host
from harness.locking import locked

HEAD = "refs/patchmill/head"
_REFSPECS = (
    f"+HEAD:{HEAD}",
    "+refs/heads/*:refs/remotes/source/*",
    "+refs/remotes/*:refs/patchmill/remotes/*",
    "+refs/tags/*:refs/tags/*",
)
_ROUTE_VARIABLES = re.compile(r"(?i)\w+_proxy|SSL_CERT_\w+|CURL_CA_BUNDLE|GIT_SSL_(CAINFO|CAPATH|NO_VERIFY)")
_ADVICE = {
    "couldn't find remote ref HEAD": "It has no commit checked out; commit or switch to a branch first.",
    "pack-objects died": "It lacks some of its files' contents, as a partial clone does. Use a full clone.",
    "could not read Username": "If it is private, set GITHUB_TOKEN or give git a credential helper.",
    "": "Check the address, the network, and that `git clone` works on it without a prompt.",
}


@dataclass(frozen=True)
class Commit:
    sha: str
    parents: tuple[str, ...]
    date: datetime
    message: str
    authored: datetime | None = None
    """Unlike `date`, it survives a rebase."""

    @property
    def subject(self) -> str:
        return self.message.strip().partition("\n")[0]


@dataclass(frozen=True)
class Mirror:
    path: Path

    def git(self, *arguments: str) -> bytes:
        return git(*arguments, environment=own_environment(self.path))

    def fetch(self, address: str, guard: Guard | None = None, largest: int = 0) -> None:
        """Brings in what is new. No object is ever dropped: tasks need their base commits after a force-push.

        A fetch that takes the mirror over `largest` bytes is stopped, and leaves it as it was.
        """
        with locked(self.path.with_suffix(".lock")):
            self.prepare()
            try:
                with self._within(largest) as watch:
                    reach(address, guard, partial(self._fetch, watch))
            except GitError as error:
                advice = next(words for sign, words in _ADVICE.items() if sign in str(error))
                cause = str(error).splitlines()[0].removeprefix("fatal: ")
                raise PatchmillError(without_credentials(f"Cannot fetch {address} ({cause}). {advice}")) from None

    def prepare(self) -> None:
        """Makes it ready to be written to. Call it under the mirror's lock."""
        # Any of git's own locks was then left by a process that was killed.
        for stale in (*self.path.glob("*.lock"), *self.path.glob("refs/**/*.lock")):
            stale.unlink()
        if not (self.path / "objects").is_dir():
            self.git("init", "--quiet", "--bare", "--template=")

    def refs(self) -> dict[str, str]:
        lines = os.fsdecode(self.git("for-each-ref", "--format=%(refname) %(objectname)")).split("\n")
        return {name: sha for name, _, sha in (line.partition(" ") for line in lines if line)}

    def boundary(self) -> list[str]:
        """The commits whose parents a shallow mirror lacks."""
        return (self.path / "shallow").read_text().split() if self.shallow else []

    def adopt(self, refs: Mapping[str, str], boundary: Sequence[str]) -> None:
        """Takes another copy's refs and boundary, in place of its own, once its objects are here."""
        if boundary:
            (self.path / "shallow").write_text("".join(f"{sha}\n" for sha in boundary))
        else:
            (self.path / "shallow").unlink(missing_ok=True)
        deletions = "".join(f"delete {name}\n" for name in self.refs() if name not in refs)
        updates = "".join(f"update {name} {sha}\n" for name, sha in refs.items())
        # One transaction cannot put a ref where it deletes a folder of them.
        for lines in filter(None, (deletions, updates)):
            git("update-ref", "--stdin", environment=own_environment(self.path), stdin=os.fsencode(lines))

    @contextmanager
    def _within(self, largest: int) -> Iterator[Callable[[], None] | None]:
        if not largest:
            yield None
            return
        growth, refs, boundary = Growth(self.path / "objects", largest), self.refs(), self.boundary()
        try:
            yield growth.check
            growth.check()
        except TooLargeError:
            self.prepare()
            self.adopt(refs, boundary)
            growth.undo()
            raise

    def _fetch(
        self, watch: Callable[[], None] | None, address: str, options: Sequence[str], variables: Mapping[str, str]
    ) -> None:
        def run(settings: Sequence[str], secrets: Mapping[str, str]) -> None:
            depth = "--unshallow" if self.shallow else "--update-shallow"
            git(
                *("--git-dir", self.path, "-c", "gc.auto=0", "-c", "maintenance.auto=false"),
                *options,
                *settings,
                # Without pruning, a deleted branch `fix` would keep out a new `fix/one`, and fail every fetch.
                *("fetch", "--quiet", "--prune", "--no-recurse-submodules", depth),
                *("--", address, *_REFSPECS),
                environment={**users_environment(), **variables, **secrets},
                interactive=True,
                watch=watch,
            )

        # The token may be for other repositories than this, which the user's own credentials then still reach.
        if credentials := host.git_credentials(address):
            try:
                return run(*credentials)
            except GitError as error:
                # A private repository that was renamed tells its new name only to the token.
                if is_redirect(error):
                    raise
        return run((), {})

    def is_open_to_all(self, address: str, guard: Guard | None = None) -> bool:
        """Whether an http or git URL answers with no password, helper or .netrc. Call it after `fetch`."""
        route = {name: value for name, value in os.environ.items() if _ROUTE_VARIABLES.fullmatch(name)}
        environment = own_environment(self.path) | route | {"GIT_TERMINAL_PROMPT": "0", "HOME": str(self.path)}

        def ask(target: str, options: Sequence[str], variables: Mapping[str, str]) -> None:
            arguments = (*options, "ls-remote", "--", without_credentials(target), "HEAD")
            git(*arguments, environment={**environment, **variables}, interactive=True)

        try:
            reach(address, guard, ask)
        except PatchmillError:
            return False
        return True

    @property
    def shallow(self) -> bool:
        return (self.path / "shallow").exists()

    def has(self, revision: str) -> bool:
        return self._resolve(revision) is not None

    def _resolve(self, revision: str) -> str | None:
        try:
            found = self.git("rev-parse", "--verify", "--quiet", "--end-of-options", f"{revision}^{{commit}}")
        except (GitError, ValueError):
            return None
        return found.decode().strip()

    def commit(self, revision: str) -> Commit:
        """By hash, tag, branch or `HEAD~n`. Raises PatchmillError if there is no such commit."""
        sha = self._resolve(re.sub(r"^HEAD\b", HEAD, revision)) or self._resolve(f"source/{revision}")
        if sha is None:
            raise PatchmillError(
                f"The repository has no commit {revision!r} on any branch or tag. "
                "Check the hash; a shallow clone needs `git fetch --unshallow` first."
            )
        return self._log("-1", sha)[0]

    def history(self, last: int | None = None, since: datetime | None = None) -> list[Commit]:
        """First-parent commits, newest first."""
        commits = self._log("--first-parent", *([f"--max-count={last}"] if last else []), HEAD)
        if since is None:
            return commits
        # git's own --since stops at the first older commit, and dates are not always in order.
        since = since if since.tzinfo else since.replace(tzinfo=UTC)
        return [commit for commit in commits if commit.date >= since]

    def merged_by(self, merge: Commit) -> list[Commit]:
        """The commits that a merge brings in, oldest first."""
        return self._log("--no-merges", "--reverse", "-50", *merge.parents[1:], f"^{merge.parents[0]}")

    def brought_in(self, merge: Commit) -> set[str]:
        """Every commit that a merge brings in, other merges too."""
        return {commit.sha for commit in self._log(*merge.parents[1:], f"^{merge.parents[0]}")}

    def leading_to(self, commit: str, most: int) -> list[Commit]:
        """The commit and its first parents, newest first."""
        return self._log("--first-parent", f"--max-count={most}", commit)

    def latest_tag(self, commit: str) -> str:
        """The nearest tag that holds a number, or ""."""
        try:
            return self.git("describe", "--tags", "--abbrev=0", "--match=*[0-9]*", commit).decode().strip()
        except (GitError, UnicodeDecodeError):
            return ""

    def _log(self, *arguments: str) -> list[Commit]:
        output = self.git("log", "-z", "--format=%H%n%P%n%ct%n%at%n%B", *arguments, "--")
        commits = []
        for record in filter(None, output.split(b"\0")):
            sha, parents, *seconds, message = record.split(b"\n", 4)
            date, authored = (datetime.fromtimestamp(min(int(each or 0), 2**34), UTC) for each in seconds)
            commits.append(Commit(sha.decode(), tuple(parents.decode().split()), date, _decode(message), authored))
        return commits


def _decode(message: bytes) -> str:
    try:
        return message.decode()
    except UnicodeDecodeError:
        return message.decode("cp1252", errors="replace")
