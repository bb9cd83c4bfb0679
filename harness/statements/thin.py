"""Does a statement say enough for a solver?"""


def thinness(statement: str) -> str:
    """Why the statement says too little, in one sentence. Empty if it says enough."""
    return "It is too short to describe a behaviour." if len(statement.split()) < 6 else ""
