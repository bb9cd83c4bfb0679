import json
import os
import pty
import subprocess
import sys
from collections import Counter
from contextlib import suppress

from curation.cli.output import emit, progress_display, say
from curation.cli.score import summary

HOSTILE = "[bold red]x[/] :smile: \x1b]0;title\x07\x1b[2J \x9b31m \u202e caf\udce9"


def test_untrusted_text_loses_its_escapes_and_keeps_its_brackets(capsys):
    say((HOSTILE, "bold"))
    printed = capsys.readouterr().out
    assert printed.startswith("[bold red]x[/] :smile: ")
    assert printed.rstrip("\n").isprintable()


def test_json_keeps_untrusted_text_exactly_on_one_line(capsys):
    emit({"subject": HOSTILE + "\x7f\n\u2028"})
    [line] = capsys.readouterr().out.splitlines()
    assert json.loads(line) == {"subject": HOSTILE + "\x7f\n\u2028"}


def test_without_a_terminal_progress_is_a_line_for_each_new_activity(capsys):
    with progress_display() as progress:
        progress.report(0, 0, "Fetching")
        progress.report(1, 3, "Testing")
        progress.report(2, 3, "Testing")
    assert capsys.readouterr() == ("", "Fetching\n[1/3] Testing\n")


def test_on_a_terminal_there_is_a_bar_and_untrusted_text_is_still_inert():
    script = (
        "from curation.cli.output import *\n"
        "with progress_display() as progress:\n"
        f"    progress.report(1, 3, {HOSTILE!r})\n"
        f"    say('result ', {HOSTILE!r})\n"
    )
    ours, theirs = pty.openpty()
    environment = {"TERM": "xterm", "COLUMNS": "200", "PYTHONUTF8": "1"}
    with subprocess.Popen([sys.executable, "-c", script], stdout=theirs, stderr=theirs, env=environment):
        os.close(theirs)
        screen = b""
        with suppress(OSError):
            while chunk := os.read(ours, 4096):
                screen += chunk
    os.close(ours)
    assert b"1/3" in screen
    assert b"result [bold red]x[/] :smile:" in screen
    assert b"\x1b]0;" not in screen
    assert b"\x1b[2J" not in screen


def test_the_score_summary_keeps_our_errors_out_of_the_rate():
    assert summary(Counter(resolved=1, unresolved=2, timeout=1, error=2), bugs=1).splitlines() == [
        "resolved 1 of 4 graded predictions (25.0%)",
        "  2 unresolved, 1 timeout; 1 introduced a bug",
        "  2 more could not be graded, and are not in the rate",
    ]
    assert summary(Counter(error=1), bugs=0).startswith("resolved 0 of 0 graded predictions\n")
