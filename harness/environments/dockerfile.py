"""A recipe as a Dockerfile. What most recipes have in common comes first, so that their images share layers."""

import re
import shlex
from collections.abc import Iterable, Sequence

from harness.environments import plain, services
from harness.environments.toolchains import check_versions
from harness.errors import SetupError
from harness.git.locations import without_credentials
from harness.host_packages import DEBIAN_NAME
from harness.languages.base import Packaged
from harness.languages.registry import language_named
from harness.records import Component, Setup, digest
from harness.sandbox.instructions import HEADER, run, text_of

_ROOT = "/opt/patchmill"
_BASE_PACKAGES = ("build-essential", "ca-certificates", "curl", "git", "netbase", "pkg-config", "procps", "tzdata")
# Later commits hold the fix. Earlier tags stay, as many builds take their version from them.
_FORGET_THE_FUTURE = (
    "git remote remove origin",
    "git for-each-ref --no-merged HEAD --format='delete %(refname)' | git update-ref --no-deref --stdin",
    "rm -f .git/FETCH_HEAD",
    "git reflog expire --expire=now --all",
    "git gc --quiet --prune=now",
)


def toolchain_dockerfile(components: Sequence[Component]) -> str:
    """All that comes before the repository: the image that the Docker sandbox runs. Raises SetupError."""
    lines = [*HEADER, _apt(_BASE_PACKAGES)]
    for prefix, toolchain in sorted(dict(map(_toolchain, components)).items()):
        lines.append(_conda(prefix, toolchain.packages, toolchain.finish))
    servers = services.known([service for component in components for service in component.services])
    for name, server in sorted(servers.items()):
        lines.append(_conda(f"{_ROOT}/{name}", [f"{server.package}={server.version}"]))
    if packages := {name for component in components for name in system_packages(component)}:
        lines.append(_apt(sorted(packages)))
    return text_of(lines)


def project_dockerfile(setup: Setup, url: str, commit: str, extra_steps: Sequence[str] = ()) -> str:
    """An image with the repository at /testbed, installed from the locks and built. It needs no build context.

    `extra_steps` run last, in /testbed. Raises SetupError.
    """
    if not re.fullmatch(r"[0-9a-f]{7,64}", commit):
        raise SetupError(f"{commit!r} is not the hash of a commit, so no Dockerfile can be written for it.")
    clone = (
        f"git clone --quiet --no-checkout -- {shlex.quote(without_credentials(url))} .",
        f"{{ git cat-file -e {commit} || git fetch --quiet origin {commit}; }}",
        f"git checkout --quiet --detach {commit}",
    )
    return installed_dockerfile(setup, [run(" && ".join(clone + _FORGET_THE_FUTURE))], list(map(run, extra_steps)))


def installed_dockerfile(setup: Setup, before: Sequence[str], after: Sequence[str]) -> str:
    """The instructions `before` put a repository in /testbed; those `after` follow its install. Raises SetupError."""
    components = setup.recipe.components
    if unlocked := [component.name for component in components if component.name not in setup.locks]:
        raise SetupError(f"{unlocked[0]} was never installed, so it has no lock to write a Dockerfile from.")
    toolchains = dict(map(_toolchain, components))
    servers = services.known([service for component in components for service in component.services])
    folders = [*(f"{prefix}/bin" for prefix in toolchains), "$PATH", *(f"{_ROOT}/{name}/bin" for name in servers)]
    variables = {name: value for each in reversed(toolchains.values()) for name, value in each.plain_variables.items()}
    lines = [f'ENV {name}="{value}"' for name, value in {"PATH": ":".join(folders), **variables}.items()]
    lines += ["WORKDIR /testbed", *before]
    for component in components:
        own = own_toolchain(component) if len(toolchains) > 1 else ""
        lines += [run(own + without_credentials(step)) for step in plain.install_commands(setup, component)]
    return toolchain_dockerfile(components) + text_of([*lines, *after, 'CMD ["/bin/bash"]'])


def image_tag(name: str, commit: str, dockerfile: str = "") -> str:
    """A valid tag for the image of the repository `name` at a commit. Given the Dockerfile, it changes with that."""
    words = re.findall(r"[a-z0-9]+", name.lower())
    repository = "-".join(words)[:100].strip("-") or "repository"
    return f"patchmill/{repository}:{commit[:12]}" + (f"-{digest(dockerfile)[:8]}" if dockerfile else "")


def packaged(component: Component) -> Packaged:
    return _toolchain(component)[1]


def script_variables(component: Component) -> dict[str, str]:
    """Through which the sandbox's scripts find what the image holds."""
    servers = {f"PATCHMILL_{name.upper()}_BIN": f"{_ROOT}/{name}/bin" for name in services.known(component.services)}
    return {**packaged(component).variables, **servers}


def system_packages(component: Component) -> tuple[str, ...]:
    """Recipes also come from datasets and models, and the names become part of a command. Raises SetupError."""
    for name in component.system_packages:
        if not re.fullmatch(DEBIAN_NAME, name):
            raise SetupError(f"{name!r} is not the name of a Debian package. Correct the recipe.")
    return component.system_packages


def _toolchain(component: Component) -> tuple[str, Packaged]:
    """Its prefix is named after its packages, so that like toolchains make like layers."""
    check_versions(component)
    language = language_named(component.language)
    exact = (package for package in language.packaged(component, _ROOT).packages if re.fullmatch(r"\w+=.*", package))
    prefix = f"{_ROOT}/{'-'.join(exact).replace('=', '-')}"
    return prefix, language.packaged(component, prefix)


def own_toolchain(component: Component) -> str:
    """Bash that puts its toolchain before the others of the image."""
    prefix, toolchain = _toolchain(component)
    variables = {"PATH": f"{prefix}/bin:$PATH", **toolchain.plain_variables}
    return "export " + " ".join(f'{name}="{value}"' for name, value in variables.items()) + "; "


def _apt(packages: Iterable[str]) -> str:
    install = f"DEBIAN_FRONTEND=noninteractive apt-get install -y --no-install-recommends {' '.join(packages)}"
    return run(f"apt-get update && {install} && rm -rf /var/lib/apt/lists/*")


def _conda(prefix: str, packages: Iterable[str], finish: Iterable[str] = ()) -> str:
    create = f"micromamba create --yes --quiet --prefix {prefix} --override-channels -c conda-forge"
    clean = "micromamba clean --yes --quiet --all --force-pkgs-dirs"
    return run(" && ".join([f"{create} {shlex.join(packages)}", *finish, clean]))
