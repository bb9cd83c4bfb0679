"""What an agent changed, as a patch. Git never sees its folder: files are copied out, and no link is followed."""

import os
import re
import shutil
import stat
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from pathlib import Path

from harness import wording
from harness.git.process import GitError
from harness.git.store import Checkout, Store
from harness.languages.common import folders_above

LARGEST_PATCH = 5 << 20
_LARGEST_FILES = 256 << 20
"""Of the changed files together: a small patch may be to a large file."""
_MOST_FILES = 5000
_CACHES = (
    *("__pycache__/", "*.py[co]", "*.egg-info/", ".pytest_cache/", ".mypy_cache/", ".ruff_cache/", ".hypothesis/"),
    *(".coverage", ".tox/", "node_modules/", ".nyc_output/", "*.tsbuildinfo", ".gradle/", "*.class", "*.orig", "*.rej"),
)
_CACHE_MARKS = ("CACHEDIR.TAG", "pyvenv.cfg")
_GIT_NAME = re.compile(r"(?i)(\.git|git~1)[. ]*([:\\].*)?", re.DOTALL)


class UnusableChangesError(Exception):
    """No patch can be made of them. That is the agent's doing."""


class Baseline:
    """A workspace once it is set up. `seeds` are folders whose files show through in it."""

    def __init__(self, store: Store, start: str, folder: Path, projects: Sequence[str], seeds: Iterable[Path]) -> None:
        self._store, self._start, self._folder = store, start, folder
        self._tracked = store.files(start).entries
        self._folders = {
            above for path in (*self._tracked, *(f"{p}/-" for p in projects)) for above in folders_above(path)
        }
        self._generated = {path for root in (folder, *seeds) for path in self._untracked(root, "")}
        self._before = dict(self._walk())
        self._set_up = store.files(self._tree_with(self._modified_by_setup())).entries

    def exclusions(self) -> bytes:
        """What no patch will hold, as patterns for git."""
        literal = (re.sub(r"[\\*?\[ ]", r"\\\g<0>", path) for path in sorted(self._generated) if "\n" not in path)
        return os.fsencode("".join(f"{line}\n" for line in (*_CACHES, *(f"/{path}" for path in literal))))

    def patch(self) -> bytes:
        """Against the starting state. Call it once the agent's processes are gone. Raises UnusableChangesError."""
        try:
            now = dict(self._walk())
            touched = [path for path, status in now.items() if _stamp(status) != _stamp(self._before.get(path))]
            paths = [path for path in touched if path in self._tracked]
            paths += self._wanted([path for path in touched if path not in self._tracked], now)
            self._check_size({path: now[path].st_size for path in paths})
            gone = dict.fromkeys(path for path in self._before if path in self._tracked and path not in now)
            tree = self._less_setup(self._tree_with(paths, self._store.edit(self._start, gone)))
            patch = self._store.diff(self._start, tree)
        except (GitError, OSError) as error:
            raise UnusableChangesError(f"Its changes cannot be read as a patch ({str(error)[:200]}).") from None
        if len(patch) > LARGEST_PATCH:
            raise _too_large(f"Its patch is over {wording.size(LARGEST_PATCH)}", {p: now[p].st_size for p in paths})
        return patch

    def _untracked(self, root: Path, prefix: str) -> Iterator[str]:
        """The outermost files and folders that the starting state does not have."""
        for entry in os.scandir(root / prefix):
            path = prefix + entry.name
            if path in self._folders and entry.is_dir(follow_symlinks=False):
                yield from self._untracked(root, f"{path}/")
            elif path not in self._tracked and path not in self._folders:
                yield path

    def _walk(self) -> Iterator[tuple[str, os.stat_result]]:
        """The files and links that could be part of a patch."""
        waiting = [""]
        while waiting:
            prefix = waiting.pop()
            _allow(self._folder / prefix, stat.S_IRWXU)
            entries = list(os.scandir(self._folder / prefix))
            if prefix and prefix[:-1] not in self._folders and any(each.name in _CACHE_MARKS for each in entries):
                continue
            for entry in entries:
                path, status = prefix + entry.name, entry.stat(follow_symlinks=False)
                if path in self._generated or _GIT_NAME.fullmatch(entry.name):
                    continue
                if stat.S_ISREG(status.st_mode) or stat.S_ISLNK(status.st_mode):
                    yield path, status
                # A submodule's files are no part of the tree.
                elif stat.S_ISDIR(status.st_mode) and not (path in self._tracked and self._is_submodule(path)):
                    waiting.append(f"{path}/")

    def _is_submodule(self, path: str) -> bool:
        return self._tracked[path].mode == "160000"

    def _modified_by_setup(self) -> list[str]:
        checkout = Checkout(self._store, self._folder, self._store.new_path("index"))
        checkout.git("read-tree", self._start)
        return [path for path in checkout.modified() if path in self._before]

    def _wanted(self, new: list[str], now: dict[str, os.stat_result]) -> list[str]:
        """Those that are neither ignored nor compiled. An ignore file counts as it was left, or else as given."""
        if not new:
            return []
        rules = Checkout(self._store, self._store.new_path("rules"), self._store.new_path("index"))
        rules.folder.mkdir()
        given = self._store.files(self._start)
        for path in (path for path in {*given, *now} if os.path.basename(path) == ".gitignore"):
            # A name may have been a file and now be a folder.
            with suppress(FileExistsError, NotADirectoryError, IsADirectoryError):
                if path in now and stat.S_ISREG(now[path].st_mode) and now[path].st_size < LARGEST_PATCH:
                    self._copy(path, rules.folder)
                elif path in given:
                    (rules.folder / path).parent.mkdir(parents=True, exist_ok=True)
                    (rules.folder / path).write_bytes(given[path])
        (caches := self._store.new_path("caches")).write_text("\n".join(_CACHES))
        options = ("-c", f"core.excludesFile={caches}", "--no-literal-pathspecs", "check-ignore", "--no-index")
        ignored = set()
        # It fails when nothing is ignored, so it is also asked about a file that always is.
        asked = _listed(f"./{path}" for path in (*new, "__pycache__/always"))
        with suppress(GitError):
            ignored = set(map(os.fsdecode, rules.git(*options, "-z", "--stdin", stdin=asked).split(b"\0")))
        return [path for path in new if f"./{path}" not in ignored and not self._is_program(path, now[path])]

    def _is_program(self, path: str, status: os.stat_result) -> bool:
        if stat.S_ISLNK(status.st_mode):
            return False
        _allow(self._folder / path, stat.S_IRUSR)
        with (self._folder / path).open("rb") as file:
            return file.read(4) == b"\x7fELF"

    def _check_size(self, sizes: dict[str, int]) -> None:
        if len(sizes) > _MOST_FILES:
            raise _too_large(f"It changed {len(sizes):,} files, and the limit is {_MOST_FILES:,}", sizes)
        if sum(sizes.values()) > _LARGEST_FILES:
            raise _too_large(f"The files that it changed are over {wording.size(_LARGEST_FILES)}", sizes)

    def _tree_with(self, paths: list[str], base: str = "") -> str:
        """By way of a copy, where git undoes what a checkout does to line endings."""
        copy = Checkout(self._store, self._store.new_path("changed"), self._store.new_path("index"))
        copy.folder.mkdir()
        for path in paths:
            self._copy(path, copy.folder)
        copy.git("read-tree", base or self._start)
        copy.git("update-index", "--add", "--replace", "-z", "--stdin", stdin=_listed(paths))
        return copy.git("write-tree").decode().strip()

    def _copy(self, path: str, folder: Path) -> None:
        (folder / path).parent.mkdir(parents=True, exist_ok=True)
        _allow(self._folder / path, stat.S_IRUSR)
        shutil.copy(self._folder / path, folder / path, follow_symlinks=False)

    def _less_setup(self, tree: str) -> str:
        """Of a file that the set-up had rewritten, only the agent's own edits."""
        store, mended = self._store, {}
        for change in store.changes(self._start, tree):
            old, new, middle = change.old, change.new, self._set_up.get(change.path)
            if old and new and middle and middle != old and old.is_file and new.is_file and middle.is_file:
                merged = store.merge(store.read(middle), store.read(old), store.read(new))
                mended[change.path] = old if new == middle else store.write(merged, new.mode)
        return store.edit(tree, mended) if mended else tree


def _stamp(status: os.stat_result | None) -> tuple[int, ...] | None:
    """No process can set the time of a change back."""
    return status and (status.st_ino, status.st_size, status.st_mode, status.st_mtime_ns, status.st_ctime_ns)


def _allow(path: Path, access: int) -> None:
    mode = path.lstat().st_mode
    if ~mode & access and not stat.S_ISLNK(mode):
        path.chmod(mode | access)


def _listed(paths: Iterable[str]) -> bytes:
    return b"".join(os.fsencode(path) + b"\0" for path in paths)


def _too_large(what: str, sizes: dict[str, int]) -> UnusableChangesError:
    largest = max(sizes, key=sizes.__getitem__, default="")
    where = f" The largest file is {largest} ({wording.size(sizes[largest])})." if largest else ""
    return UnusableChangesError(f"{what}, so no patch is kept.{where}")
