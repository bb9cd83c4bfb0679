"""The formats that can be imported. The first whose fields a row has is its format."""

from harness.formats.readers import (
    featurebench,
    live,
    multiswebench,
    patchbench,
    pro,
    rebench,
    rustbench,
    swebench,
    swefactory,
    swegym,
    swesmith,
)
from harness.formats.readers.base import Reader
from harness.formats.row import Row, RowError, plain_name

READERS: dict[str, Reader] = {
    "patchbench": patchbench,
    "featurebench": featurebench,
    "multi-swe-bench": multiswebench,
    "swe-smith": swesmith,
    "swe-rebench": rebench,
    "swebench-pro": pro,
    "swebench-live": live,
    "swe-factory": swefactory,
    "rustbench": rustbench,
    "swe-gym": swegym,
    "swebench": swebench,
}
_OTHER_NAMES = {
    "swebench": [f"swebench-{each}" for each in ("classic", "5", "5.x", "lite", "verified", "multilingual")],
    "swebench-live": ["swebench-live-multilang"],
    "swe-rebench": ["swe-rebench-v1", "swe-rebench-v2"],
    "rustbench": ["rust-swe-bench"],
    "patchbench": ["patchmill"],
}
_NAMED = {plain_name(each): name for name in READERS for each in (name, *_OTHER_NAMES.get(name, ()))}


def format_named(typed: str) -> str | None:
    """Also as its makers spell it: `SWE-bench_Verified` is `swebench`."""
    return _NAMED.get(plain_name(typed))


def format_of(row: Row, so_far: str = "") -> str:
    """`so_far` is that of the rows before it. Raises RowError."""
    if name := next((name for name, reader in READERS.items() if reader.matches(row)), None):
        # Only the test ids tell rustbench's cut-down rows from others, and not in every row.
        return so_far if (name, so_far) == ("swebench", "rustbench") else name
    present = ", ".join(field[:40] for field in list(row.fields)[:12]) or "none"
    raise RowError(f"it is not a task: it has no problem_statement, nor a patch and a base_commit (it has: {present})")
