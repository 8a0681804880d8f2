#!/usr/bin/env bash
# Check, without Docker, that each wheel in the cibuildwheel table has an image, and wheels there of all it needs.
source "$(dirname "$0")/common.sh"
cd "$ROOT"

python=$(python_env x86_64 "$NEWEST_PYTHON")/bin/python
linters=$(conda_env actionlint actionlint shellcheck)/bin
site=$(pip_site cibuildwheel "$python" "$(grep -oE "cibuildwheel==[0-9.]+" .github/workflows/wheels.yml)")

PATH=$linters:$PATH actionlint .github/workflows/wheels.yml
PYTHONPATH=$site "$python" tools/check_cibuildwheel.py
