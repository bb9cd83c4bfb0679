"""Parts of a recipe as bash."""

import shlex
from collections.abc import Iterable, Mapping


def steps(commands: Iterable[str]) -> str:
    """Each is shown, then run in a shell of its own. The first to fail ends the script."""
    return "".join(f"echo {shlex.quote(f'$ {step}')}; (eval {shlex.quote(step)}) || exit\n" for step in commands)


def exports(variables: Mapping[str, str]) -> list[str]:
    """In double quotes, so that a value can use $PWD and other variables."""
    return [f'export {name}="{value}"' for name, value in variables.items()]


def same_age(*folders: str) -> str:
    """For files whose times mean nothing: identical files of one age are stored once for all environments.

    The age is in the future, so that no cache takes them for stale or writes to refresh them.
    """
    return f"find {' '.join(folders)} -type f -exec touch -d @4102444800 {{}} + 2> /dev/null\n"
