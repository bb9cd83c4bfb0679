"""Log lines of the commands that keep running."""

import json
import logging
import os
from datetime import UTC, datetime

from curation.cli import output
from harness.errors import PatchmillError


class _OneLine(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        line = f"{self.formatTime(record, '%H:%M:%S')} {record.getMessage()}".strip()
        if record.exc_info and record.exc_info[1]:
            from curation.crashes import explain_crash

            line += f"\n{explain_crash(record.exc_info[1])}"
        return output.printable(line)


class _Json(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        from curation.crashes import explain_crash
        from curation.jobs.logs import CURRENT_JOB

        line = {
            "time": datetime.fromtimestamp(record.created, UTC).isoformat(timespec="milliseconds"),
            "level": record.levelname.lower(),
            "logger": record.name,
            "pid": record.process,
            "job": CURRENT_JOB.get(),
            "message": record.getMessage().strip(),
        }
        if record.exc_info and record.exc_info[1]:
            line["error"] = explain_crash(record.exc_info[1])
        return json.dumps(line)


def _wants_json() -> bool:
    chosen = os.environ.get("PATCHMILL_LOG_FORMAT", "").strip().lower() or "text"
    if chosen not in ("text", "json"):
        raise PatchmillError(f"PATCHMILL_LOG_FORMAT is {chosen!r}. Set it to text or json.")
    return chosen == "json"


def note(*parts: str | tuple[str, str]) -> None:
    """A remark that does not break a log of JSON lines."""
    if _wants_json():
        logging.getLogger(__name__).info("".join(part if isinstance(part, str) else part[0] for part in parts))
    else:
        output.note(*parts)


def log_to_stderr() -> None:
    """Call it after Django has started, which sets up logging in its own way."""
    handler = logging.StreamHandler()
    handler.setFormatter(_Json() if _wants_json() else _OneLine())
    logging.basicConfig(level=logging.ERROR, handlers=[handler], force=True)
    logging.getLogger("curation").setLevel(logging.INFO)
    django = logging.getLogger("django")
    django.handlers.clear()
    django.setLevel(logging.ERROR)
    # The answer tells the sender what is wrong. As a crash, each stranger's request would leave a report on disk.
    logging.getLogger("django.security").setLevel(logging.CRITICAL)
