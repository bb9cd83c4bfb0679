"""A Python component as shell: for the sandbox, where uv stands in for pip, and for a plain clone."""

import posixpath
import re
import shlex
import threading
from datetime import UTC, datetime
from pathlib import Path

from uv import find_uv_bin

from harness.environments import conda, shell
from harness.git.tree import Tree
from harness.languages.base import Packaged, Scripts, Toolchain
from harness.languages.python.interpreters import Interpreter, full_version, host_interpreters
from harness.languages.python.project import MANIFESTS
from harness.records import Component
from harness.sandbox.base import Mount

# Build backends gained editable installs during 2022, so these few may be newer than the commit.
_EDITABLE_SINCE = datetime(2023, 1, 1, tzinfo=UTC)
# So may atomicwrites: pytest needed it for years, and all its releases were uploaded anew in 2022.
_MAY_BE_NEWER = ("setuptools", "wheel", "flit-core", "poetry-core", "editables", "atomicwrites")
_ONLY_PIP = re.compile(r"(\w+=\S* )*pip (un)?install( +('[^']*'|\"[^\"$`]*\"|[^\s'\";&|<>$`])+)*( \|\| true)?")
_ARCHIVE = re.compile(r"\s[^\s:]+\.(whl|tar\.gz|zip)\b")
_PLAIN_ENVIRONMENT = ".patchmill-env"

_CREATE = r"""
"$PATCHMILL_UV" venv --quiet --python "$PATCHMILL_PYTHON" "$PATCHMILL_ENV/venv"
mkdir "$PATCHMILL_ENV/shims"
cat > "$PATCHMILL_ENV/shims/pip" <<'SHIM'
#!/bin/bash
verb=$1; shift; arguments=()
for argument; do [[ $argument =~ ^(-y|--yes)$ ]] || arguments+=("$argument"); done
[[ $verb = install ]] && arguments+=($PATCHMILL_PIP_OPTIONS ${{PATCHMILL_PIP_TARGET:+--target "$PATCHMILL_PIP_TARGET"}})
exec "$PATCHMILL_UV" pip "$verb" "${{arguments[@]}}"
SHIM
chmod +x "$PATCHMILL_ENV/shims/pip"
ln -s pip "$PATCHMILL_ENV/shims/pip3"
echo 'import os, site; site.addsitedir(os.environ.get("PATCHMILL_BUILT", "/built") + "/site")' \
  > "$PATCHMILL_ENV/venv/lib/python{version}/site-packages/patchmill-workspace.pth"
"""
_ACTIVATE = """export VIRTUAL_ENV="$PATCHMILL_ENV/venv" PATH="$PATCHMILL_BUILT/site/bin:$PATCHMILL_ENV/venv/bin:$PATH"
"""
_WITH_PIP = """export PATH="$PATCHMILL_ENV/shims:$PATH" UV_NO_CONFIG=1 UV_LINK_MODE=copy UV_PYTHON_DOWNLOADS=never
"""
# What was installed from the workspace holds the fix, and would stand in for code that a patch broke.
# Bytecode is made now because tests cannot write it; what they rarely import is not worth the time.
# pytest compiles its plugins in a way of its own, which only running it brings about.
_SEAL = r"""
for origin in "$VIRTUAL_ENV"/lib/*/site-packages/*.dist-info/direct_url.json; do
  if grep -qs '"dir_info"' "$origin"; then pip uninstall "$(basename "${origin%-*.dist-info/*}")"; fi
done
pip freeze --quiet | { grep -v '@ file:' || true; } > "$PATCHMILL_ENV/lock"
python -I -m compileall -qq -x '/(tests|pygments/lexers)/' "$VIRTUAL_ENV/lib" || true
mkdir "$TMPDIR/warm" && cd "$TMPDIR/warm"
printf 'def test():\n    import hypothesis.strategies\n    assert 1 == 2\n' > test_it.py
timeout 60 python -I -m pytest > /dev/null 2>&1 || true
"""
# An agent that is itself written in Python must not import the project in place of one of its own libraries.
_BY_HAND = r"""mkdir -p "$PATCHMILL_BUILT/site"
python -I -S -c 'import sys; print("import sys; sys.path[:0] = %a" % [*filter(None, sys.argv[1].split(":"))])' \
  "$PYTHONPATH" > "$PATCHMILL_BUILT/site/patchmill-path.pth"
unset PYTHONPATH
"""


def toolchain(component: Component, folder: Path, stop: threading.Event) -> Toolchain:
    interpreter = next((found for found in host_interpreters() if found.version == component.version), None)
    if interpreter is None:
        prefix = conda.install(folder, "python", component.version, stop)
        interpreter = Interpreter(component.version, prefix / f"bin/python{component.version}")
    # At its own path, which is compiled into it.
    prefix, name = interpreter.prefix, interpreter.executable.name
    mounts = {
        "PATCHMILL_UV": Mount(Path(find_uv_bin()), "/patchmill/uv"),
        "PATCHMILL_PYTHON": Mount(interpreter.executable, str(prefix / "bin" / name)),
    }
    # Not the whole prefix, which may be ~/.local.
    for part in ("lib", "lib64", "include", "ssl", "compiler_compat", "share/zoneinfo", "share/terminfo"):
        if (prefix / part).is_dir() and not prefix.is_relative_to("/usr"):
            mounts[f"PATCHMILL_PYTHON_{len(mounts)}"] = Mount(prefix / part, str(prefix / part))
    return Toolchain(f"{interpreter.executable} {full_version(interpreter.executable)}", mounts)


def packaged(component: Component, prefix: str) -> Packaged:
    variables = {"PATCHMILL_UV": f"{prefix}/bin/uv", "PATCHMILL_PYTHON": f"{prefix}/bin/python{component.version}"}
    return Packaged((f"python={component.version}", "pip", "uv>=0.9"), variables)


def scripts(component: Component, lock: str | None) -> Scripts:
    steps = _own_pip(component.install) if lock is None else _steps_from_lock(component, lock)
    options = []
    if lock is None and (date := component.resolved_at):
        options.append(f"--exclude-newer={date.isoformat()}")
        if date < _EDITABLE_SINCE:
            options += [f"--exclude-newer-package={name}={_EDITABLE_SINCE.isoformat()}" for name in _MAY_BE_NEWER]
    constraints = shlex.join(component.constraints if lock is None else lock.splitlines())
    install = (
        'export UV_CACHE_DIR="$PATCHMILL_CACHE/uv"\n'
        + _WITH_PIP
        + _CREATE.format(version=component.version)
        + _ACTIVATE
        + _WITH_PIP
        + f"export PATCHMILL_PIP_OPTIONS={shlex.quote(' '.join(options))}\n"
        + f"printf '%s\\n' {constraints} > \"$TMPDIR/constraints.txt\"\n"
        + 'export UV_CONSTRAINT="$TMPDIR/constraints.txt"\n'
        + shell.steps(steps)
        + _SEAL
    )
    build = _WITH_PIP + 'export UV_OFFLINE=1 PATCHMILL_PIP_TARGET="$PATCHMILL_BUILT/site"\n'
    return Scripts(install, _ACTIVATE, build + shell.steps(_own_pip(component.build)), _BY_HAND)


def _own_pip(steps: tuple[str, ...]) -> list[str]:
    return [re.sub(r"\b(python3? -m|uv) pip\b", "pip", step) for step in steps]


def _steps_from_lock(component: Component, lock: str) -> list[str]:
    """The lock takes the place of the steps that only call pip, except for files in the repository."""
    others = [step for step in _own_pip(component.install) if not _ONLY_PIP.fullmatch(step) or _ARCHIVE.search(step)]
    return [f"pip install --no-deps {shlex.join(lock.splitlines())}"] * bool(lock.strip()) + others


def plain_commands(component: Component, lock: str) -> tuple[list[str], str]:
    version, folder = component.version, _PLAIN_ENVIRONMENT
    create = (
        f"PYENV_VERSION={version} python{version} -m venv {folder} || "
        f"uv venv --clear --seed --python {version} {folder} || python3 -m venv --clear {folder}"
    )
    activate = f'export VIRTUAL_ENV="$PWD/{folder}" PATH="$PWD/{folder}/bin:$PATH"'
    ignore = f"echo '*' > {folder}/.gitignore"
    return [
        create,
        ignore,
        *(f"{activate} && {step}" for step in _steps_from_lock(component, lock)),
    ], activate


def install_inputs(component: Component, tree: Tree) -> list[str]:
    words = set(re.findall(r"[^\s'\"=;&|]+", " ".join(component.install)))
    if any(re.fullmatch(r"\./?(\[.*)?", word) for word in words):
        words.update(MANIFESTS)
    named = {posixpath.normpath(posixpath.join(component.folder, word)) for word in words}
    named |= {f"{path}/{manifest}" for path in named for manifest in MANIFESTS if "/" in path}
    inputs = {path for path in named if path in tree}
    # Requirements files include one another, and setup.py reads them.
    return sorted(inputs | {path for path in tree if inputs and "requirement" in path})
