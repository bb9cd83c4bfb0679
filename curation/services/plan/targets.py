"""The targets of the sourcing plan. They are stored in the team's policy. See docs/plan.md."""

from collections.abc import Mapping
from dataclasses import dataclass

from harness.errors import PatchmillError

JOINT = "javascript+typescript"
GROUPS = ("python", JOINT, "javascript", "typescript", "rust", "java", "go")
SOURCES = ("real", "synthetic")
_SUFFIXES = ("", *(f".{source}" for source in SOURCES))
KEYS = (*(group + suffix for group in GROUPS for suffix in _SUFFIXES), *SOURCES)
DEFAULT = {"python": 550, JOINT: 400, "rust": 300, "java": 300, "go": 250}
_APART = JOINT.split("+")


@dataclass(frozen=True)
class Quota:
    """The places of a language, or of two that are counted together. A source's 0 means no target."""

    key: str
    total: int
    real: int
    synthetic: int


def quotas(targets: Mapping[str, int]) -> list[Quota]:
    """A language that has only targets by source wants their sum."""
    found = []
    for group in GROUPS:
        total, real, synthetic = (targets.get(group + suffix, 0) for suffix in _SUFFIXES)
        if total or real or synthetic:
            found.append(Quota(group, total or real + synthetic, real, synthetic))
    return found


def key_of(language: str, targets: Mapping[str, int]) -> str:
    """What the language's tasks are counted under."""
    together = language in _APART and any(targets.get(JOINT + suffix) for suffix in _SUFFIXES)
    return JOINT if together else language


def aims(targets: Mapping[str, int]) -> dict[str, int]:
    """Every target in the order that it is shown, with the totals that are implied."""
    every = {**targets, **{quota.key: quota.total for quota in quotas(targets)}}
    return {key: every[key] for key in KEYS if every.get(key)}


def require_known(targets: Mapping[str, object]) -> None:
    if unknown := [key for key in targets if key not in KEYS]:
        raise PatchmillError(
            f"There is no target {unknown[0][:80]!r}. Name a language ({', '.join(GROUPS)}), "
            "a source (real, synthetic), or both, as in python.real."
        )


def require_sound(targets: Mapping[str, int]) -> None:
    require_known(targets)
    wanted = {quota.key: quota for quota in quotas(targets)}
    if JOINT in wanted and not wanted.keys().isdisjoint(_APART):
        raise PatchmillError(f"Count JavaScript and TypeScript together or apart: set {JOINT}, or their own, to 0.")
    for quota in wanted.values():
        if (parts := quota.real + quota.synthetic) > quota.total:
            raise PatchmillError(
                f"The real and synthetic targets of {quota.key} come to {parts:,}, which is over its {quota.total:,}. "
                "Lower them, or raise it."
            )


def changed(targets: Mapping[str, int], changes: Mapping[str, object]) -> dict[str, object]:
    """Naming JavaScript or TypeScript splits their joint targets in half, and naming both together joins them."""
    named = {key.partition(".")[0] for key, value in changes.items() if str(value) != "0"}
    kept = dict(targets)
    for suffix in _SUFFIXES:
        if JOINT in named:
            if joined := sum(kept.pop(language + suffix, 0) for language in _APART):
                kept[JOINT + suffix] = joined
        elif any(key.partition(".")[0] in _APART for key in changes) and JOINT + suffix in kept:
            both = kept.pop(JOINT + suffix)
            kept |= {_APART[0] + suffix: both - both // 2, _APART[1] + suffix: both // 2}
    return {**kept, **changes}


def title(key: str) -> str:
    group, _, source = key.partition(".")
    parts = _APART if group == JOINT else [group]
    names = " and ".join(each.capitalize().replace("script", "Script") for each in parts)
    return f"{names}, {source}" if source else names
