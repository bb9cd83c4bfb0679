"""The seeds, zones and moments that each condition goes through."""

from datetime import UTC, datetime, timedelta

from harness.flaky.records import Condition, Setting

# The two ends come first: at any hour, one of them has another date than UTC.
ZONES = ("Pacific/Kiritimati", "Pacific/Pago_Pago", "Asia/Kathmandu", "America/New_York", "Australia/Lord_Howe")


def setting(condition: Condition, number: int, seed: int) -> Setting:
    """For the condition's run of this number, counted from 0."""
    if condition is Condition.CONTROL:
        return Setting(condition, str(seed))
    if condition in (Condition.ORDER, Condition.HASH_SEED):
        return Setting(condition, str(seed + 1 + number))
    if condition is Condition.TIME_ZONE:
        return Setting(condition, ZONES[number % len(ZONES)])
    if condition is Condition.CLOCK:
        moments = _moments(datetime.now(UTC).year + 1)
        return Setting(condition, f"{moments[number % len(moments)]:%Y-%m-%dT%H:%M:%SZ}")
    return Setting(condition)


def _moments(year: int) -> list[datetime]:
    """Where dates tend to go wrong. All are ahead, so that no file seems to come from the future."""
    july = datetime(year, 7, 1, 3, 7, 9, tzinfo=UTC)
    leap = next(each for each in range(year, year + 8) if each % 4 == 0)
    return [
        july + timedelta(days=6 - july.weekday()),  # Early on a Sunday.
        datetime(year, 12, 31, 23, 30, tzinfo=UTC),
        july + timedelta(days=16 - july.weekday(), hours=9),  # Noon on a Wednesday.
        datetime(leap, 2, 29, 18, 45, tzinfo=UTC),
        datetime(year + 1, 1, 1, 0, 0, 1, tzinfo=UTC),
    ]
