# shellcheck shell=bash
# Sourced by the other scripts. Makes the pinned conda-forge environment in .env, and puts it on PATH.

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
prefix=$(realpath -m "$root/.env")

if ! cmp -s "$root/scripts/environment.txt" "$prefix/environment.txt"; then
  if ! installer=$(command -v micromamba || command -v mamba || command -v conda); then
    cat >&2 <<'TEXT'
diffdnn gets its compiler and oneDNN from conda-forge, and needs micromamba, mamba or conda on PATH.
micromamba is a single file that needs no root:
  https://mamba.readthedocs.io/en/latest/installation/micromamba-installation.html
To build with your own packages instead, see docs/install.md.
TEXT
    exit 2
  fi
  echo "Setting up $prefix" >&2
  if [[ -d $prefix/conda-meta ]]; then action=install; else action=create; fi
  "$installer" "$action" --yes --quiet --prefix "$prefix" --override-channels --channel conda-forge \
    --file "$root/scripts/environment.txt" >&2
  cp "$root/scripts/environment.txt" "$prefix/environment.txt"
fi

export PATH="$prefix/bin:$PATH"
export CMAKE_PREFIX_PATH="$prefix"
export CXX="$prefix/bin/g++"
export CCACHE_BASEDIR="$root"
export CCACHE_DIR="${CCACHE_DIR:-$prefix/ccache}"
export CCACHE_SLOPPINESS=pch_defines,time_macros,include_file_mtime,include_file_ctime
