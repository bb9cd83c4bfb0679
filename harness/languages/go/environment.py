"""A Go component as shell. Its lock is the fix's go.mod, which every run uses in place of its own."""

import os
import re
import shlex
from pathlib import Path

from harness.environments import shell
from harness.environments.network import host_setting, with_netrc
from harness.git.tree import Tree
from harness.languages import common
from harness.languages.base import Registry, Scripts
from harness.records import Component

_PASSED_ON = ("GOPROXY", "GOPRIVATE", "GONOPROXY", "GONOSUMDB", "GOSUMDB", "GOINSECURE")
_PLAIN_MANIFEST = ".patchmill-env/go.mod"
_CHOOSES_VERSIONS = re.compile(r"go (mod|get) |for module in ")

_TOOLCHAIN = """export GOROOT="$PATCHMILL_GO" GOPATH="$TMPDIR/gopath" GOTOOLCHAIN=local GOWORK=off GOENV=off
export PATH="$PATCHMILL_ENV/bin:$GOROOT/bin:$PATH" CC=cc CXX=c++
"""
_ONLINE = """export GOMODCACHE="$PATCHMILL_CACHE/go-modules" GOCACHE="$PATCHMILL_CACHE/go-build"
export GOBIN="$PATCHMILL_ENV/bin" GOFLAGS="${GOFLAGS:--mod=mod} -modcacherw"
"""
# Modules pass through the shared downloads, and the environment gets only its own.
_FETCH = r"""
go list -e -deps -test ./... > /dev/null || exit
go mod download || true
export GOMODCACHE="$PATCHMILL_ENV/modules" GOPROXY="file://$PATCHMILL_CACHE/go-modules/cache/download" GONOPROXY=none
export GOSUMDB=off
go list -e -deps -test ./... > /dev/null || exit
go mod download 2> /dev/null
touch go.sum; cp go.mod go.sum "$PATCHMILL_ENV"; cp go.mod "$PATCHMILL_ENV/lock"
"""
# Go's cache is keyed by content, so nothing in it can be stale. Only what the project imports is compiled.
_WARM = r"""
own='(or (and .Module (or .Module.Main (and .Module.Replace (not .Module.Replace.Version)))) .ForTest)'
go list -e -deps -test -f "{{if and (or .Standard .Module) (not $own) (not .Error)}}{{.ImportPath}}{{end}}" ./... \
  | xargs -r go build 2>&1 | tail -n 20
mkdir -p "$GOCACHE"; cp -r "$GOCACHE" "$PATCHMILL_ENV/build-cache" 2> /dev/null
"""
_OFFLINE = """export GOMODCACHE="$PATCHMILL_ENV/modules" GOCACHE="$PATCHMILL_BUILD_CACHE" GOPROXY=off GOSUMDB=off
"""
_WITH_LOCK = """cp "$PATCHMILL_ENV"/go.mod "$PATCHMILL_ENV"/go.sum "$TMPDIR"
export GO_MODULE_FLAGS="-mod=mod -modfile=$TMPDIR/go.mod"
[ -f go.mod ] || cp "$TMPDIR/go.mod" .
"""
_BY_HAND = """GOFLAGS=${GOFLAGS%% -mod=mod -modfile=*}
if ! cat go.mod go.sum 2> /dev/null | cmp -s - <(cat "$PATCHMILL_ENV"/go.{mod,sum}); then
  locked=$(mktemp -d) && cp "$PATCHMILL_ENV"/go.{mod,sum} "$locked"
  export GOFLAGS="$GOFLAGS -mod=mod -modfile=$locked/go.mod"
fi
"""
_IN_GOPATH = (
    'export GO111MODULE=off GOPATH="$(mktemp -d)" && mkdir -p "$(dirname "$GOPATH/src/$GO_IMPORT_PATH")" && '
    'ln -s "$PWD" "$GOPATH/src/$GO_IMPORT_PATH" && cd "$GOPATH/src/$GO_IMPORT_PATH"'
)


def scripts(component: Component, lock: str | None) -> Scripts:
    install = _TOOLCHAIN + _ONLINE
    if _is_vendored(component):
        place = f"{_IN_GOPATH}\n" * ("GO_IMPORT_PATH" in component.variables)
        install += place + shell.steps(component.install) + 'echo "// vendored" > "$PATCHMILL_ENV/lock"\n'
    else:
        place = _WITH_LOCK
        if date := component.resolved_at:
            install += f"RESOLVED_AT={int(date.timestamp())}\n"
        install += 'cp "$PATCHMILL_ENV/lock" go.mod\n' * (lock is not None)
        install += shell.steps(component.install if lock is None else _steps_after_lock(component)) + _FETCH
    install += _WARM + shell.same_age('"$PATCHMILL_ENV"')
    by_hand = "" if _is_vendored(component) else _BY_HAND
    return Scripts(install, _TOOLCHAIN + _OFFLINE + place, shell.steps(component.build), by_hand, ("go-build",))


def plain_commands(component: Component, lock: str) -> tuple[list[str], str]:
    if _is_vendored(component):
        return list(component.install), _IN_GOPATH if "GO_IMPORT_PATH" in component.variables else "export GOWORK=off"
    # Go adds the host's own patch level to a go.mod that names no version, and another machine's may be lower.
    lock = re.sub(r"(?m)^(go \d+\.\d+)\.\d+$", r"\1.0", lock)
    activate = (
        f'export GOWORK=off GO_MODULE_FLAGS="-mod=mod -modfile={_PLAIN_MANIFEST}" && '
        f"{{ [ -f go.mod ] || {{ cp {_PLAIN_MANIFEST} . && trap 'rm go.mod' EXIT; }}; }}"
    )
    return [
        "mkdir -p .patchmill-env && echo '*' > .patchmill-env/.gitignore",
        f"printf %s {shlex.quote(lock)} > {_PLAIN_MANIFEST}",
        "[ ! -f go.sum ] || cp go.sum .patchmill-env",
        *_steps_after_lock(component),
        f"{activate} && go list $GO_MODULE_FLAGS -e -deps -test ./... > /dev/null",
        f"{activate} && {{ go mod download -modfile={_PLAIN_MANIFEST} || true; }}",
    ], activate


def _is_vendored(component: Component) -> bool:
    return "GO_IMPORT_PATH" in component.variables or "-mod=vendor" in component.variables.get("GOFLAGS", "")


def _steps_after_lock(component: Component) -> list[str]:
    return [step for step in component.install if not _CHOOSES_VERSIONS.match(step)]


def install_inputs(component: Component, tree: Tree) -> list[str]:
    return [path for name in ("go.mod", "go.sum") if (path := common.inside(component.folder, name)) in tree]


def registry() -> Registry:
    file = os.environ.get("GOENV") or Path(os.environ.get("XDG_CONFIG_HOME") or "~/.config", "go/env")
    settings = dict(re.findall(r"(?m)^(\w+)=(.*?)\r?$", host_setting(file))) | dict(os.environ)
    variables = {name: settings[name] for name in _PASSED_ON if settings.get(name)}
    hosts = re.split(r"[,|]", ",".join(variables.get(name, "") for name in ("GOPROXY", "GOPRIVATE")))
    return with_netrc(Registry(variables), hosts)
