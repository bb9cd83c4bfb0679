"""All that commands print. Results go to standard output; progress and remarks go to standard error.

Commit subjects, test names and logs are untrusted: text is never read as markup, and loses its escapes.
"""

import json
import re
import sys
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from functools import cache
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from rich.console import Console
    from rich.progress import Progress as Bar

    from curation.services.progress import Progress

Part = str | tuple[str, str]
"""Plain text, or text and a Rich style."""

_UNPRINTABLE = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")


def printable(text: str) -> str:
    """The text without terminal escapes, direction overrides or undecodable bytes. Newlines and tabs stay."""
    return _UNPRINTABLE.sub("\ufffd", text.replace("\r\n", "\n"))


def shorten(text: str, width: int) -> str:
    """The text on one line of at most `width` characters."""
    line = " ".join(text.split())
    return line if len(line) <= width else line[: width - 3] + "..."


def emit(record: Mapping[str, object]) -> None:
    """One line of JSON on standard output."""
    say(json.dumps(record))


def say(*parts: Part) -> None:
    """A result on standard output."""
    # On a shared terminal, only the console that draws the progress bar can print above it.
    _print(parts, stderr=sys.stdout.isatty() and sys.stderr.isatty())


def note(*parts: Part) -> None:
    """A remark on standard error."""
    _print(parts, stderr=True)


def _print(parts: tuple[Part, ...], *, stderr: bool) -> None:
    styled = [(printable(part), "") if isinstance(part, str) else (printable(part[0]), part[1]) for part in parts]
    stream = sys.stderr if stderr else sys.stdout
    line = "".join(text for text, _ in styled)
    if stderr and stream.isatty():
        from rich.text import Text

        _terminal().print(Text.assemble(*styled), soft_wrap=True)
    else:
        encoding = stream.encoding or "utf-8"
        print(line.encode(encoding, "replace").decode(encoding), file=stream, flush=True)


@cache
def _terminal() -> "Console":
    from rich.console import Console

    return Console(stderr=True, markup=False, emoji=False, highlight=False)


@contextmanager
def progress_display() -> Iterator["Progress"]:
    """A Progress that draws a bar on a terminal, and elsewhere prints a line for each new activity."""
    from curation.services.progress import Progress

    if not (sys.stderr.isatty() and _terminal().is_interactive):
        last = ""

        def print_line(done: int, total: int, activity: str) -> None:
            nonlocal last
            if activity and activity != last:
                note(f"[{done}/{total}] " if total else "", shorten(activity, 200))
            last = activity

        yield Progress(report=print_line)
        return

    with _bar() as bar:
        row = bar.add_task("Starting", total=None)

        def redraw(done: int, total: int, activity: str) -> None:
            # A line that filled the terminal would wrap at the echo of Ctrl-C, and stay on the screen.
            text = printable(shorten(activity, max(10, bar.console.width - 48)))
            bar.update(row, completed=done, total=total or None, description=text)

        yield Progress(report=redraw)


def _bar() -> "Bar":
    from rich import progress

    return progress.Progress(
        progress.SpinnerColumn(),
        progress.BarColumn(bar_width=20),
        progress.MofNCompleteColumn(),
        progress.TimeElapsedColumn(),
        progress.TextColumn("{task.description}", markup=False),
        console=_terminal(),
        transient=True,
        redirect_stdout=False,
    )
