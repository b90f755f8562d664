#!/usr/bin/env bash
# sas-openml needs newer libraries than AMLB, so it gets an environment of its own.
set -euo pipefail
here="$(cd "$(dirname "$0")" && pwd)"
make -C "$here/../../../.." install VENV="$here/venv"
