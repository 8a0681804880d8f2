#!/usr/bin/env bash
# Install into a fresh environment as a user would, and try it outside the checkout.
#   tools/test_install.sh wheel|sdist|git
# wheel: the one in dist/ for x86-64 and Python 3.15. git: the last commit, from a local URL.
source "$(dirname "$0")/common.sh"

case ${1:-} in
wheel) package=$(find_wheel x86_64 "$NEWEST_PYTHON") ;;
sdist)
    make_sdist
    package=$(echo "$WORK"/sdist/*.tar.gz)
    ;;
git) package=git+file://$ROOT@$(git -C "$ROOT" rev-parse HEAD) ;;
*) usage ;;
esac

"$(python_env x86_64 "$NEWEST_PYTHON")/bin/python" -m venv "$WORK/venv"
enter_tests
SECONDS=0
quietly "$WORK/venv/bin/pip" install --no-cache-dir "$package"
"$WORK/venv/bin/python" check_installed.py
echo "installed in $SECONDS s"
