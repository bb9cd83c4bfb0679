"""What a user typed as REPO, as a place to fetch from and a name to publish."""

import re
import shlex
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import unquote, urlsplit

from harness.errors import PatchmillError
from harness.git.process import GitError, git, users_environment

_URL = re.compile(r"(?:https?|ssh|git)://[^\s/-]\S*/\S+")
_SCP_STYLE = re.compile(r"(?:\w[\w.-]*@)(?P<host>\w[\w.-]*):(?P<path>[^\s:]+)")
_OWNER_AND_NAME = re.compile(r"[A-Za-z0-9][\w-]*/(?!\.\.?$)[\w.-]+", re.ASCII)
_CREDENTIALS = re.compile(r"(?<=://)[^/\s]+@")


@dataclass(frozen=True)
class Location:
    address: str
    name: str
    """`owner/name` or a URL, else the folder's name. Never a path, and never with credentials."""


def without_credentials(text: str) -> str:
    return _CREDENTIALS.sub("", text)


def locate(typed: str, github: str = "https://github.com") -> Location:
    """Raises PatchmillError unless `typed` is a local repository, a git URL, or `owner/name` at `github`."""
    typed = typed.strip()
    if not typed or not typed.isprintable():
        raise PatchmillError("Give a repository: a local path, a git URL, or owner/name on GitHub.")
    if name := _remote_name(typed):
        return Location(typed, name)
    try:
        path = Path(unquote(urlsplit(typed).path) if typed.startswith("file://") else typed).expanduser()
        exists = path.exists()
    except (OSError, RuntimeError, ValueError):
        exists = False
    if exists:
        return _local(path.resolve())
    if (address := spelt_out(typed, github)) != typed:
        return Location(address, _remote_name(address) or address)
    raise PatchmillError(
        f"There is no folder at {without_credentials(typed)}, and it is not a git URL. "
        "Give the path of a clone, an https or ssh URL, or owner/name on GitHub."
    )


def spelt_out(typed: str, github: str) -> str:
    """`owner/name` as a URL, whatever folders there are. Anything else stays as it is."""
    return f"{github}/{typed.removesuffix('.git')}" if _OWNER_AND_NAME.fullmatch(typed) else typed


def is_local(address: str) -> bool:
    return _remote_name(address) is None


def _remote_name(address: str) -> str | None:
    if scp := _SCP_STYLE.fullmatch(address):
        host, path, public = scp["host"], scp["path"], address
    elif _URL.fullmatch(address):
        public = without_credentials(address)
        host, _, path = public.partition("://")[2].partition("/")
    else:
        return None
    return path.strip("/").removesuffix(".git") if host.lower() == "github.com" else public


def _local(path: Path) -> Location:
    def ask(*arguments: str) -> str:
        return git("-C", path, *arguments, environment=users_environment()).decode(errors="replace").strip()

    try:
        bare = ask("rev-parse", "--is-inside-work-tree") == "false"
        root = Path(ask("rev-parse", "--absolute-git-dir" if bare else "--show-toplevel"))
    except GitError as error:
        if "dubious ownership" in str(error):
            trust = f"git config --global --add safe.directory {shlex.quote(str(path))}"
            raise PatchmillError(f"{path} belongs to another user. If you trust it, run: {trust}") from error
        raise PatchmillError(
            f"{path} is not a git repository that can be read ({error}). Give the folder that holds .git."
        ) from error
    if root.name == ".git":
        root = root.parent
    if path not in (root, root / ".git"):
        raise PatchmillError(f"{path} is a folder inside the repository {root}. Give that path instead.")
    origin = ask("config", "--default", "", "remote.origin.url")
    return Location(str(root), _remote_name(origin) or root.name.removesuffix(".git"))
