"""States of a repository as git trees.

Patches are applied to trees and never to folders. That makes them all or nothing, keeps bytes and modes exact,
and leaves no symbolic link for a patch to write through. What is made here stays out of the mirror.
"""

import itertools
import os
import re
import shutil
import subprocess
import threading
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from harness.errors import PatchError
from harness.git.mirror import Mirror
from harness.git.process import GitError, git, own_environment
from harness.locking import scratch_folder
from harness.space import distrust_if_full

SUBMODULE = "160000"
_NO_OBJECT = "0" * 40


@dataclass(frozen=True)
class Entry:
    mode: str
    object_id: str

    @property
    def is_file(self) -> bool:
        return self.mode.startswith("100")


@dataclass(frozen=True)
class Change:
    """A rename is two changes, so that each of its names is judged by itself."""

    path: str
    old: Entry | None
    new: Entry | None


@contextmanager
def open_store(mirror: Mirror, scratch: Path) -> Iterator["Store"]:
    with scratch_folder(scratch) as folder:
        store = Store(mirror, folder)
        try:
            yield store
        finally:
            store.close()


class Store:
    """For one thread at a time, except to `read`. A `tree` argument is the id of a tree or a commit."""

    def __init__(self, mirror: Mirror, folder: Path) -> None:
        self.mirror = mirror
        self.folder = folder
        objects = folder / "objects"
        (objects / "info").mkdir(parents=True)
        (objects / "info/alternates").write_bytes(os.fsencode(mirror.path / "objects"))
        self._environment = own_environment(mirror.path) | {"GIT_OBJECT_DIRECTORY": str(objects)}
        self._names = itertools.count()
        self._files: dict[str, Files] = {}
        self._indexes: dict[str, Path] = {}
        self._reader: subprocess.Popen[bytes] | None = None
        self._reading = threading.Lock()
        self.held = ExitStack()
        """What the work on these trees needs until the store is closed, such as its environments."""

    def close(self) -> None:
        self.held.close()
        self._stop_reader()

    def new_path(self, kind: str) -> Path:
        """An unused name in a folder that goes when the store is closed."""
        return self.folder / f"{kind}-{next(self._names)}"

    def git(self, *arguments: str | Path, stdin: bytes = b"", index: Path | None = None) -> bytes:
        environment = self._environment | ({"GIT_INDEX_FILE": str(index)} if index else {})
        try:
            return git(*arguments, environment=environment, stdin=stdin, cwd=self.folder)
        except GitError:
            distrust_if_full(self.folder)
            raise

    def read(self, entry: Entry | None) -> bytes:
        if entry is None:
            return b""
        with self._reading:
            try:
                return self._read(entry)
            except (BrokenPipeError, EOFError):
                # The reader was killed, which says nothing about the repository.
                self._stop_reader()
                return self.git("cat-file", "blob", entry.object_id)

    def _read(self, entry: Entry) -> bytes:
        if self._reader is None:
            self._reader = subprocess.Popen(
                ["git", "cat-file", "--batch"],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                env=self._environment,
                start_new_session=True,
            )
        requests, replies = self._reader.stdin, self._reader.stdout
        assert requests is not None
        assert replies is not None
        requests.write(f"{entry.object_id}\n".encode())
        requests.flush()
        if not (header := replies.readline()):
            raise EOFError
        if not (size := header.rpartition(b" ")[2].strip()).isdigit():
            raise GitError(f"The repository lacks object {entry.object_id}. Use a full clone, not a partial one.")
        if len(content := replies.read(int(size) + 1)) <= int(size):
            raise EOFError
        return content[:-1]

    def _stop_reader(self) -> None:
        if reader := self._reader:
            self._reader = None
            with suppress(BrokenPipeError):
                reader.communicate()

    def write(self, content: bytes, mode: str) -> Entry:
        return Entry(mode, self.git("hash-object", "-w", "--stdin", stdin=content).decode().strip())

    def files(self, tree: str) -> "Files":
        return self._files.setdefault(tree, Files(self, tree))

    def changes(self, old: str, new: str) -> list[Change]:
        fields = self.git("diff-tree", "-r", "-z", "--no-renames", old, new).split(b"\0")
        changes = []
        for header, path in zip(fields[0::2], fields[1::2], strict=False):
            old_mode, new_mode, old_id, new_id, _ = header[1:].decode().split()
            changes.append(Change(_path(path), _entry(old_mode, old_id), _entry(new_mode, new_id)))
        return changes

    def apply(self, tree: str, patch: bytes, *options: str) -> str:
        """Raises PatchError unless the whole patch applies."""
        if not patch:
            return tree
        index = self._index(tree)
        try:
            self.git("apply", "--cached", "--whitespace=nowarn", *options, stdin=patch, index=index)
        except GitError as error:
            raise PatchError("; ".join(str(error).replace("error: ", "").splitlines()[:4])) from None
        return self._write_tree(index)

    def edit(self, tree: str, entries: Mapping[str, Entry | None]) -> str:
        """The tree with these paths replaced; None deletes."""
        index = self._index(tree)
        # Deletions go first: a file may give way to a folder of the same name.
        ordered = sorted(entries.items(), key=lambda item: item[1] is not None)
        lines = (f"{e.mode} {e.object_id}\t{path}\0" if e else f"0 {_NO_OBJECT}\t{path}\0" for path, e in ordered)
        self.git("update-index", "-z", "--index-info", stdin=_bytes("".join(lines)), index=index)
        return self._write_tree(index)

    def diff(self, old: str, new: str, context: int = 3) -> bytes:
        """A patch that is always valid UTF-8: files that are not are given in git's binary form."""
        command = ("diff-tree", "-p", f"--unified={context}", "--binary", "--find-renames", old, new)
        patch = self.git(*command)
        if _is_text(patch):
            return patch
        attributes = self.new_path("attributes")
        attributes.write_text("* -diff\n")
        binary = self.git("-c", f"core.attributesFile={attributes}", *command)
        sections = (re.split(rb"(?m)^(?=diff --git )", form) for form in (patch, binary))
        return b"".join(text if _is_text(text) else other for text, other in zip(*sections, strict=True))

    def merge(self, base: bytes, ours: bytes, theirs: bytes) -> bytes:
        """Both sides' edits to one file. Where they clash, theirs win."""
        paths = [self.new_path("merge") for _ in range(3)]
        for path, content in zip(paths, (ours, base, theirs), strict=True):
            path.write_bytes(content)
        try:
            return self.git("merge-file", "--stdout", "--theirs", *paths)
        except GitError:
            return theirs

    def checkout(self, tree: str, folder: Path) -> "Checkout":
        folder.mkdir(parents=True)
        checkout = Checkout(self, folder, self.new_path("index"))
        checkout.git("read-tree", "--reset", "-u", tree)
        return checkout

    def _index(self, tree: str) -> Path:
        """The caller's own to change. Copying one that the tree already has is cheaper than starting git."""
        if tree not in self._indexes:
            self.git("read-tree", tree, index=(read := self.new_path("index")))
            self._indexes[tree] = read
        return shutil.copyfile(self._indexes[tree], self.new_path("index"))

    def _write_tree(self, index: Path) -> str:
        tree = self.git("write-tree", index=index).decode().strip()
        self._indexes.setdefault(tree, index)
        return tree


@dataclass(frozen=True)
class Checkout:
    store: Store
    folder: Path
    index: Path

    def git(self, *arguments: str, stdin: bytes = b"") -> bytes:
        return self.store.git("-C", self.folder, "--work-tree=.", *arguments, stdin=stdin, index=self.index)

    def modified(self) -> list[str]:
        """The files that have been changed or removed since the checkout."""
        return self._list("--modified")

    def untracked(self) -> list[str]:
        return self._list("--others")

    def _list(self, which: str) -> list[str]:
        return [_path(path) for path in self.git("ls-files", which, "-z").split(b"\0") if path]

    def restore(self, paths: list[str]) -> None:
        if paths:
            self.git("checkout-index", "--force", "-z", "--stdin", stdin=_bytes("\0".join(paths)))


class Files(Mapping[str, bytes]):
    """A `Tree` that asks git for nothing until it is used."""

    def __init__(self, store: Store, tree: str) -> None:
        self._store = store
        self._tree = tree

    @cached_property
    def entries(self) -> dict[str, Entry]:
        """With symbolic links and submodules, which the mapping leaves out."""
        entries = {}
        for line in filter(None, self._store.git("ls-tree", "-r", "-z", self._tree).split(b"\0")):
            header, _, path = line.partition(b"\t")
            mode, _, object_id = header.decode().split()
            entries[_path(path)] = Entry(mode, object_id)
        return entries

    @cached_property
    def _files(self) -> dict[str, Entry]:
        return {path: entry for path, entry in self.entries.items() if entry.is_file}

    def __getitem__(self, path: str) -> bytes:
        return self._store.read(self._files[path])

    def __contains__(self, path: object) -> bool:
        return path in self._files

    def __iter__(self) -> Iterator[str]:
        return iter(self._files)

    def __len__(self) -> int:
        return len(self._files)


def _entry(mode: str, object_id: str) -> Entry | None:
    return Entry(mode, object_id) if int(mode) else None


def _path(raw: bytes) -> str:
    return raw.decode(errors="surrogateescape")


def _bytes(text: str) -> bytes:
    return text.encode(errors="surrogateescape")


def _is_text(data: bytes) -> bool:
    try:
        return "\0" not in data.decode()
    except UnicodeDecodeError:
        return False
