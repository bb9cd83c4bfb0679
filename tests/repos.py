"""Real git repositories for tests."""

import os
import subprocess
from pathlib import Path
from textwrap import dedent

GIT_ENVIRONMENT = {
    "GIT_CONFIG_GLOBAL": os.devnull,
    "GIT_CONFIG_NOSYSTEM": "1",
    "GIT_AUTHOR_NAME": "patchmill tests",
    "GIT_AUTHOR_EMAIL": "tests@example.invalid",
    "GIT_COMMITTER_NAME": "patchmill tests",
    "GIT_COMMITTER_EMAIL": "tests@example.invalid",
}


def under(folder, files):
    return {f"{folder}/{path}": content for path, content in files.items()}


class Repo:
    def __init__(self, path):
        self.path = Path(path)
        self.path.mkdir(parents=True, exist_ok=True)
        self.git("init", "-q", "-b", "main")

    def git(self, *arguments, date="2025-06-01T12:00:00Z", stdin=None):
        environment = os.environ | GIT_ENVIRONMENT | {"GIT_AUTHOR_DATE": date, "GIT_COMMITTER_DATE": date}
        done = subprocess.run(["git", *arguments], cwd=self.path, env=environment, input=stdin, capture_output=True)
        assert done.returncode == 0, done.stderr
        return done.stdout

    def write(self, files):
        """Text is dedented, bytes are written as they are, and None deletes."""
        for name, content in files.items():
            path = self.path / name
            if content is None:
                path.unlink()
                continue
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(content if isinstance(content, bytes) else dedent(content).lstrip("\n").encode())

    def commit(self, message, files=None, **when):
        self.write(files or {})
        self.git("add", "-A")
        self.git("commit", "-q", "--allow-empty", "-m", message, **when)
        return self.git("rev-parse", "HEAD").decode().strip()

    def patch(self, base, files):
        """The diff that writing `files` on top of `base` makes. The repository is left as it was."""
        self.git("checkout", "-q", "--detach", base)
        self.write(files)
        self.git("add", "-A", "-f")
        diff = self.git("diff", "--cached", "--binary")
        self.git("checkout", "-q", "-f", "main")
        return diff
