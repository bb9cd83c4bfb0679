"""A recipe's Debian packages where there is no image: the host's own, else conda-forge's."""

import shlex
import shutil
import subprocess
import threading
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from harness.environments import network
from harness.errors import SetupError
from harness.host_packages import install_command
from harness.languages.base import Registry, Toolchain
from harness.locking import locked, remove_tree
from harness.records import digest
from harness.sandbox.base import SYSTEM_PATH, Command, Limits, Mount, Sandbox

_DEBIAN_NAMES = {
    "bzip2": "libbz2-dev libbz2-1.0",
    "cairo": "libcairo2 libcairo2-dev",
    "expat": "libexpat1 libexpat1-dev",
    "freetype": "libfreetype6 libfreetype6-dev libfreetype-dev",
    "geos": "libgeos-dev",
    "gmp": "libgmp-dev libgmp10",
    "graphviz": "libgraphviz-dev",
    "hdf5": "libhdf5-dev",
    "icu": "libicu-dev",
    "krb5": "libkrb5-dev",
    "libcurl": "libcurl4 libcurl4-openssl-dev",
    "libffi": "libffi-dev",
    "libgdal": "libgdal-dev gdal-bin",
    "libjpeg-turbo": "libjpeg-dev libjpeg62-turbo-dev",
    "libmagic": "libmagic1 libmagic-dev",
    "libpng": "libpng-dev",
    "libpq": "libpq5 libpq-dev",
    "libprotobuf": "protobuf-compiler libprotobuf-dev",
    "libsndfile": "libsndfile1 libsndfile1-dev",
    "libsodium": "libsodium-dev libsodium23",
    "libtiff": "libtiff-dev",
    "libuv": "libuv1 libuv1-dev",
    "libxml2": "libxml2-dev libxml2-utils",
    "libxslt": "libxslt1-dev libxslt1.1 xsltproc",
    "lz4-c": "liblz4-dev lz4",
    "ncurses": "libncurses-dev libncurses5-dev",
    "ninja": "ninja-build",
    "openblas": "libopenblas-dev",
    "openssl": "libssl-dev",
    "pcre2": "libpcre2-dev",
    "poppler": "poppler-utils",
    "postgresql": "postgresql-client",
    "proj": "libproj-dev",
    "readline": "libreadline-dev",
    "snappy": "libsnappy-dev",
    "sqlite": "sqlite3 libsqlite3-dev",
    "tesseract": "tesseract-ocr",
    "xz": "xz-utils liblzma-dev",
    "yaml": "libyaml-dev libyaml-0-2",
    "zeromq": "libzmq3-dev libzmq5",
    "zlib": "zlib1g zlib1g-dev",
    "zstd": "libzstd-dev",
}
_IN_CONDA_FORGE = {debian: conda for conda, names in _DEBIAN_NAMES.items() for debian in names.split()}
_SEARCH_PATHS = {
    "PATH": "bin",
    "CPATH": "include",
    "LIBRARY_PATH": "lib",
    "LD_LIBRARY_PATH": "lib",
    "PKG_CONFIG_PATH": "lib/pkgconfig",
    "CMAKE_PREFIX_PATH": ".",
}
_LIMITS = Limits(seconds=1800, memory_bytes=8 << 30)


def added_to(
    toolchain: Toolchain,
    names: Sequence[str],
    toolchains: Path,
    sandbox: Sandbox,
    stop: threading.Event,
    *,
    anonymous: bool = False,
) -> Toolchain:
    """Raises SetupError if one can be had from neither place."""
    missing = [name for name in names if not on_host(name)]
    if not missing:
        return toolchain
    packages = sorted({_IN_CONDA_FORGE.get(name, name) for name in missing})
    folder = toolchains / f"system-{digest(*packages)[:16]}"
    with locked(folder.with_suffix(".lock"), stop):
        if not folder.with_suffix(".ready").exists():
            _install(missing, packages, folder, sandbox, stop, anonymous)
            folder.with_suffix(".ready").touch()
    # Last in each, so that the toolchain's own programs still win.
    prelude = "".join(
        f'export {name}="${{{name}:+${name}:}}$PATCHMILL_SYSTEM/prefix/{part}"\n'
        for name, part in _SEARCH_PATHS.items()
    )
    return replace(
        toolchain,
        identity=f"{toolchain.identity} {folder}",
        mounts={**toolchain.mounts, "PATCHMILL_SYSTEM": Mount(folder, str(folder))},
        prelude=toolchain.prelude + prelude,
    )


def on_host(name: str) -> bool:
    """Where there is no dpkg, only a program of the package's own name is recognised."""
    if not (query := shutil.which("dpkg-query", path=SYSTEM_PATH)):
        return bool(shutil.which(name, path=SYSTEM_PATH))
    answer = subprocess.run([query, "--show", "--showformat=${db:Status-Status}\n", name], capture_output=True)
    return b"installed" in answer.stdout.split()


def _install(
    missing: list[str], packages: list[str], folder: Path, sandbox: Sandbox, stop: threading.Event, anonymous: bool
) -> None:
    """In the sandbox: a recipe can name any package, and a package can run scripts as it is installed."""
    lacks = f"This machine lacks the system package{'s' * (len(missing) > 1)} {', '.join(missing)}"
    cure = f"Use `--sandbox docker`, or run `{install_command(' '.join(missing))}`."
    if not (program := shutil.which("micromamba")):
        raise SetupError(f"{lacks}, and has no micromamba to look in conda-forge. {cure}")
    remove_tree(folder)
    folder.mkdir()
    micromamba = Mount(Path(program).resolve(), "/patchmill/micromamba")
    words = [sandbox.path(micromamba), "create", "--yes", "--quiet", "--root-prefix", str(folder / "downloads")]
    words += ["--prefix", str(folder / "prefix"), "--override-channels", "-c", "conda-forge", *packages]
    command = Command(shlex.join(words), (micromamba, Mount(folder, str(folder), "write")), limits=_LIMITS)
    registry = Registry({}, files={name: network.host_setting(f"~/{name}") for name in (".condarc", ".mambarc")})
    finished = sandbox.run(network.online(command, registry, anonymous=anonymous), stop)
    if finished.exit_code or finished.exceeded:
        remove_tree(folder)
        log = network.redact(finished.output, registry)
        raise SetupError(f"{lacks}, and conda-forge could not provide {', '.join(packages)}. {cure}", log)
    if not (folder / "downloads").is_symlink():
        remove_tree(folder / "downloads")
