"""Which hub is meant, where its token may go, and what its refusals mean."""

import os
import re
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING
from urllib.parse import urlsplit

from harness.errors import PatchmillError
from harness.github.host import is_loopback

if TYPE_CHECKING:
    from huggingface_hub import HfApi

TIMEOUT_SECONDS = 30
_PART = r"[A-Za-z0-9_](?:[A-Za-z0-9_.-]{0,94}[A-Za-z0-9_])?"
_ADVICE = {
    401: "Check that HF_TOKEN has not expired.",
    403: "Give HF_TOKEN the right to do this; a push needs write access.",
    429: "Try again in a few minutes.",
}


def is_name(text: str) -> bool:
    """Whether it has the form OWNER/NAME."""
    return bool(re.fullmatch(f"{_PART}/{_PART}", text)) and not re.search(r"--|\.\.|\.git$", text)


def check_name(text: str) -> str:
    if not is_name(text):
        raise PatchmillError(f"{text[:200]!r} is not the name of a Hugging Face dataset. Write it as OWNER/NAME.")
    return text


def endpoint() -> str:
    url = os.environ.get("HF_ENDPOINT", "").strip().rstrip("/") or "https://huggingface.co"
    if not re.fullmatch(r"https?://(?:[\w.-]+|\[[0-9a-fA-F:]+\])(?::\d{1,5})?(?:/[\w./-]*)?", url, re.ASCII):
        raise PatchmillError("HF_ENDPOINT is not a plain http or https address. Put the token in HF_TOKEN.")
    return url


def token() -> str:
    """Empty if there is none. A login saved on disk is not used: a server's users must not borrow it unawares."""
    value, url = os.environ.get("HF_TOKEN", "").strip(), urlsplit(endpoint())
    if value and not re.fullmatch(r"[!-~]+", value):
        raise PatchmillError("HF_TOKEN holds a space or another character that no token has. Copy it again.")
    if value and url.scheme == "http" and not is_loopback(url.hostname or ""):
        raise PatchmillError("HF_ENDPOINT starts with http://, which would send the token in the clear. Use https.")
    return value


@contextmanager
def connect(name: str) -> Iterator["HfApi"]:
    """For work on the named dataset. Whatever goes wrong inside is a PatchmillError that cannot hold the token."""
    check_name(name)
    secret = token()
    from huggingface_hub import HfApi, constants
    from huggingface_hub.utils.tqdm import disable_progress_bars

    # Otherwise it makes a request of its own, and reports which programs are installed.
    constants.HF_HUB_DISABLE_TELEMETRY = True
    disable_progress_bars()
    try:
        yield HfApi(endpoint=endpoint(), token=secret or False, library_name="patchmill")
    except PatchmillError:
        raise
    # The library lets through the errors of httpx, of its transfer client and of parsing, with no common base.
    except Exception as error:
        raise PatchmillError(_explained(error, name, secret)) from None


def _explained(error: BaseException, name: str, secret: str) -> str:
    from huggingface_hub import errors

    def clean(text: object) -> str:
        return " ".join((str(text).replace(secret, "***") if secret else str(text)).split())[:300].rstrip(".")

    if not isinstance(error, errors.HfHubHTTPError) and isinstance(error.__cause__, errors.HfHubHTTPError):
        error = error.__cause__
    if isinstance(error, errors.GatedRepoError):
        return f"{name} is gated. Accept its terms at {endpoint()}/datasets/{name}, and set HF_TOKEN."
    if isinstance(error, errors.RepositoryNotFoundError):
        return f"{endpoint()} shows no dataset {name}. Check the name; a private one needs HF_TOKEN."
    if isinstance(error, errors.RevisionNotFoundError):
        return f"{name} has no such revision. Give a branch, a tag or a commit."
    if isinstance(error, errors.HfHubHTTPError):
        status = error.response.status_code
        said = clean(error.server_message or error.response.reason_phrase)
        return f"The hub answered {status} for {name} ({said}). {_ADVICE.get(status, 'Try again later.')}"
    cause = f"{type(error).__name__}: {clean(error)}"
    return f"The transfer of {name} failed ({cause}). Check the network, the disk and HF_ENDPOINT ({endpoint()})."
