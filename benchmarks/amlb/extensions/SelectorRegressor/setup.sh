#!/usr/bin/env bash
# sas-openml needs a newer Python and newer libraries than AMLB, so it gets an environment of its own.
set -euo pipefail
cd "$(dirname "$0")/../../../.."
for python in ${PYTHON:+"$PYTHON"} python3 python3.11 python3.12 python3.13 python3.14; do
  if "$python" -c 'import sys; sys.exit(sys.version_info < (3, 11))' 2>/dev/null; then
    exec make install PYTHON="$python" VENV=benchmarks/amlb/extensions/SelectorRegressor/venv
  fi
done
echo "SelectorRegressor needs Python 3.11 or later beside AMLB's. Install one, or set PYTHON to it." >&2
exit 1
