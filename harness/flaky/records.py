"""What an investigation is asked, what it tries, and what it finds."""

from dataclasses import dataclass
from enum import StrEnum


class Condition(StrEnum):
    VERIFIED = "verified"
    CONTROL = "control"
    """As verified, but with the hash seed fixed. It exists only where the seed can be fixed."""
    ALONE = "alone"
    ORDER = "order"
    HASH_SEED = "hash_seed"
    TIME_ZONE = "time_zone"
    CLOCK = "clock"


FACTORS = (Condition.ALONE, Condition.ORDER, Condition.HASH_SEED, Condition.TIME_ZONE, Condition.CLOCK)
"""Each differs from the control in one thing."""


class Cause(StrEnum):
    ORDER = "order"
    HASH_SEED = "hash_seed"
    TIME_ZONE = "time_zone"
    CLOCK = "clock"
    CHANCE = "chance"
    NOT_REPRODUCED = "not_reproduced"
    INCONCLUSIVE = "inconclusive"


CONDITION_TITLES = {
    Condition.VERIFIED: "As verified",
    Condition.CONTROL: "Fixed hash seed",
    Condition.ALONE: "Alone",
    Condition.ORDER: "Shuffled order",
    Condition.HASH_SEED: "Other hash seeds",
    Condition.TIME_ZONE: "Other time zones",
    Condition.CLOCK: "Shifted clock",
}
CAUSE_TITLES = {
    Cause.ORDER: "Test order",
    Cause.HASH_SEED: "Hash seed",
    Cause.TIME_ZONE: "Time zone",
    Cause.CLOCK: "Clock",
    Cause.CHANCE: "Randomness or timing within the test",
    Cause.NOT_REPRODUCED: "Not reproduced",
    Cause.INCONCLUSIVE: "Inconclusive",
}


@dataclass(frozen=True)
class Plan:
    runs: int = 10
    """Under each condition. Confirming a suspect takes more."""
    seconds: float = 600
    """For all the reruns. The build does not count."""
    timeout: float = 300
    """Seconds for one of them."""
    seed: int = 1
    factors: tuple[Condition, ...] = FACTORS


@dataclass(frozen=True)
class Setting:
    """One way to run the test, which can be repeated."""

    condition: Condition
    value: str = ""
    """The seed, zone or moment."""

    def __str__(self) -> str:
        return {
            Condition.VERIFIED: "as verified",
            Condition.CONTROL: f"with hash seed {self.value}",
            Condition.ALONE: "alone",
            Condition.ORDER: f"in the order of seed {self.value}",
            Condition.HASH_SEED: f"with hash seed {self.value}",
            Condition.TIME_ZONE: f"in {self.value}",
            Condition.CLOCK: f"with the clock at {self.value}",
        }[self.condition]


@dataclass(frozen=True)
class Rerun:
    passed: bool | None
    """None if the test gave no result, which is neither a pass nor a failure."""
    message: str = ""
    """The failure, or why there is no result."""
    log: str = ""


@dataclass(frozen=True)
class Sample:
    setting: str
    message: str
    log: str


@dataclass(frozen=True)
class Tally:
    condition: Condition
    available: bool
    note: str
    """How it was done, or why it is not available."""
    passed: int = 0
    failed: int = 0
    no_result: int = 0
    passing: Sample | None = None
    failing: Sample | None = None

    @property
    def title(self) -> str:
        return CONDITION_TITLES[self.condition]


@dataclass(frozen=True)
class Diagnosis:
    cause: Cause
    evidence: tuple[str, ...]
    tallies: tuple[Tally, ...]
    out_of_time: bool = False
    seconds: float = 0.0

    @property
    def title(self) -> str:
        return CAUSE_TITLES[self.cause]
