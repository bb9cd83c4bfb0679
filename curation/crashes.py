"""Unexpected errors: one line for the user, and the traceback in a file for a bug report."""

import errno
import sqlite3
import tempfile
import time
import traceback

from curation.home import open_home
from harness.errors import PatchmillError


def is_disk_full(error: BaseException) -> bool:
    if getattr(error.__cause__ or error, "sqlite_errorcode", None) == sqlite3.SQLITE_FULL:
        return True
    return isinstance(error, OSError) and error.errno in (errno.ENOSPC, errno.EDQUOT)


def explain_crash(error: BaseException) -> str:
    if is_disk_full(error):
        return "The disk is full. Run `patchmill gc --all` or free other space; what was finished is kept."
    first_line = str(error).strip().partition("\n")[0][:300]
    summary = f"Unexpected {type(error).__name__}: {first_line}".rstrip(":. ")
    try:
        folder = open_home() / "crashes"
        folder.mkdir(exist_ok=True)
        prefix = time.strftime("%Y%m%d-%H%M%S-")
        with tempfile.NamedTemporaryFile(dir=folder, prefix=prefix, suffix=".txt", delete=False) as report:
            report.write("".join(traceback.format_exception(error)).encode(errors="backslashreplace"))
    except (OSError, PatchmillError):
        return f"{summary}."
    return f"{summary}. Details for a bug report are in {report.name}"
