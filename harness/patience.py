"""Tells a hang from a busy machine, in runs of code that was made wrong on purpose."""

from collections.abc import Callable

from harness.records import Run

_SLOWER = 3
_SPARE_SECONDS = 5


def run_patiently(run: Callable[[float], Run], usual: Run, timeout: float) -> Run:
    """`run` takes the seconds that it may use. `usual` is a run of the right code."""
    patience = min(timeout, _SLOWER * usual.seconds + _SPARE_SECONDS)
    first = run(patience)
    # An endless loop uses up the processor. A run that hardly got it may only have had to wait.
    starved = first.cpu_seconds < min(2 * usual.cpu_seconds, 0.7 * first.seconds)
    return run(min(timeout, _SLOWER * patience)) if first.timed_out and starved and patience < timeout else first
