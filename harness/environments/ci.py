"""What a repository's CI files say about the servers that its tests need. They are read, never run."""

import re
from dataclasses import replace

from harness.git.tree import Tree, text
from harness.records import Component, Service

CI_FILE = re.compile(r"\.github/workflows/[^/]+\.ya?ml|\.travis\.yml|\.gitlab-ci\.yml")
_OTHER_FILE = re.compile(r"\.circleci/config\.yml|(docker-)?compose[\w.-]*\.ya?ml")
# As a service's key or image, in a list of services, or started by a step.
_STARTED = (
    r"""(?mi)(^[ \t-]*|image: *["']?([\w.-]+/)*|services:.*\b|(start|service|setup)[ -])"""
    r"""{}(:|["',\]@]|[ \t\r]*$| start)"""
)
_NAMES = {"postgresql": "postgres(ql)?", "redis": "redis(-server)?"}
_ACCOUNT = {"PGUSER": "POSTGRES_USER", "PGDATABASE": "POSTGRES_DB"}


def with_ci_services(component: Component, tree: Tree) -> Component:
    """Adds the known servers that CI starts, under the user and database that it gives them."""
    paths = sorted(path for path in tree if CI_FILE.fullmatch(path) or _OTHER_FILE.fullmatch(path))
    settings = "\n".join(text(tree, path) for path in paths)
    names = [name for name, pattern in _NAMES.items() if re.search(_STARTED.format(pattern), settings)]
    account = {
        variable: found[1]
        for variable, key in _ACCOUNT.items()
        if "postgresql" in names and (found := re.search(rf"""{key}[:=] *["']?([\w-]+)["']?\s*$""", settings, re.M))
    }
    return replace(component, services=tuple(map(Service, names)), variables={**account, **component.variables})
