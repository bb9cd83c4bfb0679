"""Context windows: the part of a repository that a model is shown."""

from harness.context.window import MAX_LINES, MIN_LINES, ContextFile, context_window

__all__ = ["MAX_LINES", "MIN_LINES", "ContextFile", "context_window"]
