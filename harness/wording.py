"""Numbers in words, for messages."""

_UNITS = ("KiB", "MiB", "GiB", "TiB")


def count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def size(number: int) -> str:
    """Of bytes, such as `1.5 GiB` or `340 MiB`."""
    power = min((number.bit_length() - 1) // 10, len(_UNITS))
    if power < 1:
        return f"{number} B"
    value = number / 1024**power
    return f"{value:,.{1 if value < 10 else 0}f}".removesuffix(".0") + f" {_UNITS[power - 1]}"
