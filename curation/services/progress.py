"""How long work tells its caller where it is, and learns that it should stop."""

import threading
from collections.abc import Callable
from dataclasses import dataclass, field


@dataclass(frozen=True)
class Progress:
    stop: threading.Event = field(default_factory=threading.Event)
    """Once set, the work ends its sandboxes and raises CancelledError."""
    report: Callable[[int, int, str], None] = lambda done, total, activity: None
    """Called, from the thread that started the work, with the items done, their total and what is going on."""
    is_in_the_way: Callable[[], bool] = lambda: False
    """True asks work that can resume to finish what it has begun and raise CancelledError, as other jobs wait."""
