#!/usr/bin/env bash
# Installs the pinned development dependencies into .venv, then lints, type-checks and tests. Needs Python 3.11+ and npm.
set -euo pipefail
cd "$(dirname "$0")/.."

[ -x .venv/bin/python ] || "${PYTHON:-python3}" -m venv .venv
.venv/bin/python -m pip install --quiet --requirement requirements-dev.txt
.venv/bin/python -m pip install --quiet --no-deps --no-build-isolation --editable .

.venv/bin/ruff check .
.venv/bin/ruff format --check .
.venv/bin/mypy
.venv/bin/python -m pytest "$@"
