from harness.errors import PatchmillError


class ModelError(PatchmillError):
    """No model is configured, or it gave no usable answer."""


class BeyondModelError(ModelError):
    """The server works, and the question is too long or too hard for its model."""


class LateError(ModelError):
    """The time for a question ran out."""


class BadRequestError(ModelError):
    """A refusal of this request, perhaps of its response format. Servers word that in too many ways to tell."""
