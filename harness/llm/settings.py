"""The model that the environment names."""

import os
import re

from harness.llm.client import HOSTED, Model
from harness.llm.errors import ModelError


def configured_model(name: str = "") -> Model | None:
    """None unless `name` or PATCHMILL_MODEL is set, with OPENAI_API_KEY or OPENAI_BASE_URL."""
    usual, url, key = map(_variable, ("PATCHMILL_MODEL", "OPENAI_BASE_URL", "OPENAI_API_KEY"))
    name = name or usual
    # They are the prices of PATCHMILL_MODEL, where that is set.
    listed = _variable("PATCHMILL_MODEL_PRICES") if usual in ("", name) else ""
    prices = re.fullmatch(r"(\d*\.?\d+) *, *(\d*\.?\d+)", listed)
    if not (name and (url or key)):
        return None
    return Model(name, url or HOSTED, key, prices=(float(prices[1]), float(prices[2])) if prices else None)


def check_prices() -> None:
    """A price that cannot be read would switch the limit on money off. Raises ModelError."""
    model = configured_model()
    if model and not model.prices and _variable("PATCHMILL_MODEL_PRICES"):
        raise ModelError(
            "PATCHMILL_MODEL_PRICES cannot be read. Give dollars for a million tokens in and out, such as 0.40,1.60."
        )


def require_model(name: str = "") -> Model:
    """Raises ModelError, which says what to set."""
    if model := configured_model(name):
        return model
    missing = [] if name or _variable("PATCHMILL_MODEL") else ["PATCHMILL_MODEL to the model's name"]
    if not (_variable("OPENAI_API_KEY") or _variable("OPENAI_BASE_URL")):
        missing.append("OPENAI_API_KEY to your key or OPENAI_BASE_URL to a compatible server")
    raise ModelError(f"No model is configured. Set {', and '.join(missing)}.")


def _variable(name: str) -> str:
    return os.environ.get(name, "").strip()
