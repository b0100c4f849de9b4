#!/usr/bin/env bash
# Sets up, builds, and installs to a prefix that then needs no checkout.
#   install.sh PREFIX             installs this checkout
#   install.sh PREFIX URL [REF]   installs from a git URL; this script may be all that you have
set -euo pipefail

if (($# < 1 || $# > 3)) || [[ -z $1 || $1 == -* ]]; then
  echo "usage: install.sh PREFIX [GIT_URL [REF]]" >&2
  exit 2
fi
destination=$(realpath -m -- "$1")
# Better to learn this now than after the build.
if ! mkdir -p -- "$destination" || [[ ! -w $destination ]]; then
  echo "install.sh: cannot write to $destination; choose another prefix" >&2
  exit 2
fi

if (($# > 1)); then
  checkout=$(mktemp -d)
  trap 'rm -rf "$checkout"' EXIT
  git clone --quiet -- "$2" "$checkout"
  if (($# > 2)); then git -C "$checkout" checkout --quiet "$3" --; fi
  "$checkout/scripts/install.sh" "$destination" </dev/null
  exit
fi

# shellcheck source=scripts/environment.sh
source "$(dirname "$0")/environment.sh"
"$root/scripts/build.sh" diffdnn diffdnn-properties
cmake --install "$root/build" --prefix "$destination" >/dev/null
echo "Installed. Try: $(printf %q "$destination/bin/diffdnn") fuzz"
