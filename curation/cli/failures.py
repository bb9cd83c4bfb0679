"""Turns whatever ends a command into one line and an exit status."""

import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager

from curation.cli.output import note
from harness.errors import CancelledError, PatchmillError

INTERRUPTED = 130


@contextmanager
def failures_explained() -> Iterator[None]:
    try:
        yield
    except KeyboardInterrupt:
        sys.exit(INTERRUPTED)
    except BrokenPipeError:
        # Python flushes standard output once more on its way out, and would complain.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        sys.exit(1)
    except CancelledError:
        note("The job was cancelled. What it had finished is kept.")
        sys.exit(1)
    except PatchmillError as error:
        note(("error: ", "red"), str(error))
        sys.exit(1)
    except Exception as error:
        from curation.crashes import explain_crash

        note(("error: ", "red"), explain_crash(error))
        sys.exit(1)
