"""Parts of a recipe as bash."""

import shlex
from collections.abc import Iterable, Mapping


def steps(commands: Iterable[str]) -> str:
    """Each is shown, then run in a shell of its own. The first to fail ends the script."""
    return "".join(f"echo {shlex.quote(f'$ {step}')}; (eval {shlex.quote(step)}) || exit\n" for step in commands)


def exports(variables: Mapping[str, str]) -> list[str]:
    """In double quotes, so that a value can use $PWD and other variables."""
    return [f'export {name}="{value}"' for name, value in variables.items()]
