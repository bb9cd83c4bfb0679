# shellcheck shell=bash
# Sourced by the other scripts. Everything but bubblewrap goes into .venv and .tools, inside the checkout.

ROOT=$(CDPATH='' cd -- "$(dirname -- "${BASH_SOURCE[0]}")/.." && pwd -P)
VENV=$ROOT/.venv
TOOLS=$ROOT/.tools
# Last, so that it adds a bubblewrap of our own and hides nothing of the user's.
export PATH=$PATH:$VENV/bin

say() { printf '%s\n' "$*" >&2; }
die() { say "error: $*"; exit 1; }
have() { command -v "$1" >/dev/null 2>&1; }

# Prints the command with which root installs these packages.
install_command() {
  if have apt-get; then echo "apt-get install -y $*"
  elif have dnf; then echo "dnf install -y $*"
  elif have zypper; then echo "zypper --non-interactive install $*"
  elif have pacman; then echo "pacman -S --noconfirm --needed $*"
  elif have apk; then echo "apk add $*"
  else return 1
  fi
}

cure() {
  local command
  if ! command=$(install_command "$@"); then echo "Install $* with your package manager."
  elif ((EUID == 0)); then echo "Run: $command"
  else echo "Run: sudo $command"
  fi
}

# Fails unless we are root and the package manager has them.
install_packages() {
  local command
  ((EUID == 0)) && command=$(install_command "$@") || return 1
  say "Installing $*"
  if have apt-get; then apt-get update -qq >&2 || true; fi
  DEBIAN_FRONTEND=noninteractive $command </dev/null >&2
}

find_python() {
  local name
  for name in python3 python3.14 python3.13 python3.12 python3.11 python; do
    "$name" -c 'import sys; sys.version_info >= (3, 11) or sys.exit(1); print(sys.executable)' 2>/dev/null && return
  done
  die "patchmill needs Python 3.11 or newer, and none is on PATH. $(cure python3)"
}

# Sets UV.
find_uv() {
  local python package
  for UV in "$TOOLS/uv/bin/uv" "$VENV/bin/uv" uv; do
    "$UV" --version >/dev/null 2>&1 && return
  done
  python=$(find_python) || exit
  if ! "$python" -c 'import ensurepip' 2>/dev/null; then
    # Debian and Ubuntu keep this part of Python in a package of its own.
    package=$("$python" -c 'import sys; print("python%d.%d-venv" % sys.version_info[:2])')
    install_packages "$package" || die "$python cannot make virtual environments. $(cure "$package")"
  fi
  say "Installing uv into .tools"
  "$python" -m venv --clear "$TOOLS/uv"
  awk '/^[^ ]/ { wanted = /^uv==/ } wanted' "$ROOT/requirements/run.txt" >"$TOOLS/uv/requirements.txt"
  "$TOOLS/uv/bin/python" -m pip install --quiet --disable-pip-version-check --require-hashes \
    --requirement "$TOOLS/uv/requirements.txt" >&2 || die "Could not install uv. Check the network, and try again."
  UV=$TOOLS/uv/bin/uv
}

# Installs requirements/$1.txt and the project. It only adds, so `run` leaves the packages of `dev` in place.
install_locked() {
  local lock=$ROOT/requirements/$1.txt stamp=$VENV/.installed-$1 wanted python
  have git || die "patchmill needs git. $(cure git)"
  wanted="$ROOT $(cat "$lock" "$ROOT/pyproject.toml" | cksum)"
  if [[ -x $VENV/bin/python && -x $VENV/bin/patchmill && -f $stamp && $(<"$stamp") == "$wanted" ]]; then
    return
  fi
  # A moved checkout, or a Python that was removed, leaves an environment whose programs do not start.
  if [[ -e $VENV ]] && ! { "$VENV/bin/python" -c '' && grep -qF "$VENV" "$VENV/bin/activate"; } 2>/dev/null; then
    rm -rf "$VENV"
  fi
  find_uv
  if [[ ! -e $VENV ]]; then
    python=$(find_python) || exit
    "$UV" venv --quiet --no-project --python "$python" "$VENV"
  fi
  say "Installing the locked dependencies into .venv"
  local install=("$UV" --directory "$ROOT" pip install --quiet --python "$VENV")
  # Where Python may not cache bytecode by itself, every start would compile Django anew.
  "${install[@]}" ${PYTHONDONTWRITEBYTECODE:+--compile-bytecode} --require-hashes -r "requirements/$1.txt" &&
    "${install[@]}" --no-deps --editable . ||
    die "Could not install the dependencies. Check the network, and try again."
  echo "$wanted" >"$stamp"
}

install_bubblewrap() {
  if have bwrap || [[ $(uname) != Linux ]] || install_packages bubblewrap; then return; fi
  if have micromamba; then
    say "Installing bubblewrap into .tools"
    if micromamba create --quiet --yes --prefix "$TOOLS/bubblewrap" --override-channels --channel conda-forge \
      bubblewrap >&2; then
      ln -sf "$TOOLS/bubblewrap/bin/bwrap" "$VENV/bin/bwrap"
      return
    fi
  fi
  say "warning: Mining needs bubblewrap for its sandbox. $(cure bubblewrap)"
}
