"""A running dashboard with seeded tasks, and people signed in to it."""

import textwrap
from contextlib import contextmanager
from pathlib import Path

from tests.program import Program


class Team:
    def __init__(self, program, url, open_tab):
        self.program, self.url, self._open_tab = program, url, open_tab

    def tab(self, name, role="reviewer", path="/review/"):
        (user,) = self.program.json("user", "add", name, "--role", role)
        tab = self._open_tab()
        tab.set_default_timeout(30_000)
        tab.goto(user["link"])
        tab.goto(self.url + path)
        return tab


@contextmanager
def team(home, open_tab, seeding):
    program = Program(home)
    prelude = f"import sys; sys.path.insert(0, {str(Path(__file__).parents[2])!r})\n"
    prelude += "from tests.curation.views import seeds\nfrom curation.services import accounts\naccounts.owner()\n"
    program.python(prelude + textwrap.dedent(seeding))
    with program.started("serve", "--port", "0") as server:
        yield Team(program, server.stdout.readline().split()[-1].partition("/sign-in")[0], open_tab)
