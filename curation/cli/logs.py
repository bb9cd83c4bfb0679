"""Log lines of the commands that keep running."""

import logging

from curation.cli.output import printable


class _OneLine(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        line = f"{self.formatTime(record, '%H:%M:%S')} {record.getMessage()}".strip()
        if record.exc_info and record.exc_info[1]:
            from curation.crashes import explain_crash

            line += f"\n{explain_crash(record.exc_info[1])}"
        return printable(line)


def log_to_stderr() -> None:
    """Call it after Django has started, which sets up logging in its own way."""
    handler = logging.StreamHandler()
    handler.setFormatter(_OneLine())
    logging.basicConfig(level=logging.ERROR, handlers=[handler], force=True)
    logging.getLogger("curation").setLevel(logging.INFO)
    django = logging.getLogger("django")
    django.handlers.clear()
    django.setLevel(logging.ERROR)
