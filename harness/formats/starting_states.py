"""A bundle: the starting states of an export, as one git pack for each repository. It holds no commit.

States share their files, so the bundle is the harness's. A solver gets one state, copied out alone by `checkout`.
"""

import json
import re
import shutil
from collections import defaultdict
from pathlib import Path

from harness.errors import PatchmillError
from harness.formats.seal import file_hash
from harness.git.mirror import Mirror
from harness.git.process import GitError, git, own_environment
from harness.git.store import Store
from harness.locking import locked, remove_tree

FOLDER = "states"
INDEX_FILE = "index.json"
# With no deltas and nothing reused, the bytes do not depend on how a mirror happens to store the objects.
_REPEATABLY = ("--window=0", "--no-reuse-object", "--threads=1", "--compression=6")
_ADVICE = "Copy or export the dataset again, or give a clone with `--repo NAME=PATH`."


class Bundler:
    def __init__(self, export: Path) -> None:
        self._folder = export / FOLDER
        self._gathered = _new_repository(self._folder / "gathered.git")
        self._objects: defaultdict[str, set[bytes]] = defaultdict(set)

    def add(self, repo: str, store: Store, tree: str) -> None:
        objects = set(store.git("rev-list", "--objects", "--no-object-names", tree, "--").splitlines(keepends=True))
        if new := objects - self._objects.get(repo, set()):
            pack = store.git("pack-objects", "--quiet", "--stdout", "--window=0", stdin=b"".join(new))
            git("index-pack", "--stdin", environment=own_environment(self._gathered.path), stdin=pack)
            self._objects[repo] |= new

    def finish(self) -> None:
        index, stem = {}, self._gathered.path / "whole"
        for repo, objects in self._objects.items():
            command = ("pack-objects", "--quiet", *_REPEATABLY, str(stem))
            name = git(*command, environment=own_environment(self._gathered.path), stdin=b"".join(sorted(objects)))
            pack = Path(f"{stem}-{name.decode().strip()}.pack")
            index[repo] = file_hash(pack)
            shutil.copyfile(pack, self._folder / f"{index[repo]}.pack")
        remove_tree(self._gathered.path)
        (self._folder / INDEX_FILE).write_bytes(json.dumps(index, indent=1, sort_keys=True).encode() + b"\n")


def read_index(export: Path) -> dict[str, str]:
    """By repository: the SHA-256 of its pack. Empty if the export has no bundle. Raises PatchmillError."""
    path = export / FOLDER / INDEX_FILE
    try:
        index = json.loads(path.read_bytes())
    except FileNotFoundError:
        return {}
    except (OSError, ValueError, RecursionError):
        index = None
    if isinstance(index, dict) and all(_is_hash(each, 64) for each in index.values()):
        return index
    raise PatchmillError(f"{path} is damaged: it should give a SHA-256 for each repository. Copy the dataset again.")


def unpack(export: Path, pack_hash: str, mirror: Mirror) -> None:
    """Checks the pack, and makes `mirror` hold it, unless it does already. Raises PatchmillError."""
    pack = export / FOLDER / f"{pack_hash}.pack"
    try:
        is_whole = file_hash(pack) == pack_hash
    except OSError as error:
        raise PatchmillError(f"Cannot read {pack}: {error.strerror}. {_ADVICE}") from error
    if not is_whole:
        raise PatchmillError(f"{pack} is damaged: its content does not have its hash. {_ADVICE}")
    with locked(mirror.path.with_suffix(".lock")):
        if mirror.path.exists():
            return
        remove_tree(unfinished := mirror.path.with_suffix(".unfinished"))
        try:
            made = _new_repository(unfinished)
            made.git("index-pack", str(shutil.copyfile(pack, unfinished / "objects/pack/pack-bundle.pack")))
            unfinished.rename(mirror.path)
        except GitError as error:
            raise PatchmillError(f"git cannot read {pack} ({str(error)[:200]}). {_ADVICE}") from error
        finally:
            remove_tree(unfinished)


def check_state(mirror: Mirror, tree: str) -> None:
    """git names each object by its content, so a tree that is all there is the one that was exported."""
    try:
        if _is_hash(tree, 40):
            mirror.git("rev-list", "--objects", "--quiet", f"{tree}^{{tree}}", "--")
            return
    except GitError:
        pass
    raise PatchmillError(f"The dataset's bundle lacks the starting state {tree[:40]!r}. {_ADVICE}")


def _is_hash(text: object, length: int) -> bool:
    return isinstance(text, str) and bool(re.fullmatch(f"[0-9a-f]{{{length}}}", text))


def _new_repository(path: Path) -> Mirror:
    path.mkdir(parents=True)
    made = Mirror(path)
    made.git("init", "--quiet", "--bare", "--template=")
    return made
