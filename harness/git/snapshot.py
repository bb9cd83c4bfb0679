"""One state as a repository of its own."""

from pathlib import Path

from harness.git.process import git, own_environment
from harness.git.store import Store

_IDENTITY = {
    f"GIT_{who}_{field}": value
    for who in ("AUTHOR", "COMMITTER")
    for field, value in (("NAME", "patchmill"), ("EMAIL", ""), ("DATE", "2000-01-01T00:00:00Z"))
}


def write_repository(store: Store, tree: str, folder: Path) -> None:
    """Fills an empty folder with a one-commit repository that holds the objects of `tree` and no others."""
    root = store.git("rev-parse", f"{tree}^{{tree}}")
    pack = store.git("pack-objects", "--revs", "--stdout", "--quiet", stdin=root)
    environment = own_environment(Path(".git")) | _IDENTITY

    def run(*arguments: str, stdin: bytes = b"") -> str:
        return git(*arguments, environment=environment, stdin=stdin, cwd=folder).decode().strip()

    run("init", "--quiet", "--initial-branch=main", "--template=")
    run("index-pack", "--stdin", stdin=pack)
    run("update-ref", "HEAD", run("commit-tree", "-m", "Starting state", root.decode().strip()))
    run("reset", "--quiet", "--hard")
