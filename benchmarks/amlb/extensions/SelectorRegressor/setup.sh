#!/usr/bin/env bash
# Install sas-openml into venv/ beside this file. It needs a newer Python and newer libraries than AMLB.
set -euo pipefail
here=$(cd -P "$(dirname "$0")" && pwd)
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT

fail() {
  echo "$1" >&2
  exit 1
}

find_python() {
  for candidate in ${PYTHON:+"$PYTHON"} python3 python3.11 python3.12 python3.13 python3.14; do
    if "$candidate" -c 'import sys; sys.exit(sys.version_info < (3, 11))' 2>/dev/null; then
      echo "$candidate"
      return
    fi
  done
}

if [[ -n ${SAS_OPENML_SOURCE:-} ]]; then
  source=$SAS_OPENML_SOURCE
elif [[ -f $here/sas-openml.source ]]; then
  # An archive, since AMLB's .dockerignore would drop parts of a checkout, and any *.tar or *.whl.
  source=$scratch/source
  mkdir "$source"
  tar -xf "$here/sas-openml.source" -C "$source"
else
  source=$here/../../../..
fi
if [[ ! -f $source/sas_openml/__init__.py ]]; then
  fail "SelectorRegressor cannot find sas-openml. Set SAS_OPENML_SOURCE to the path of its checkout."
fi
source=$(cd -P "$source" && pwd)

python=$(find_python)
# AMLB builds its images in /bench, as root, on an Ubuntu whose own Python is too old.
if [[ -z $python && $here == /bench/* && $EUID == 0 ]]; then
  apt-get update
  apt-get -y install make libgomp1 python3.11 python3.11-venv
  python=$(find_python)
fi
if [[ -z $python ]]; then
  fail "SelectorRegressor needs Python 3.11 or later beside AMLB's. Install one, or set PYTHON to it."
fi

# The Makefile makes the environment, with torch's CPU build unless there is a GPU.
make -C "$here" -f "$source/Makefile" PYTHON="$python" VENV=venv venv/.torch-installed

# It is installed as a copy, and built elsewhere, so a benchmark and the checkout leave each other alone.
printf '[build]\nbuild_base = %s\n[egg_info]\negg_base = %s\n' "$scratch/build" "$scratch" >"$scratch/setup.cfg"
DIST_EXTRA_CONFIG=$scratch/setup.cfg "$here/venv/bin/python" -m pip install "$source"
