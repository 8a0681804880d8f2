#!/usr/bin/env bash
# Build and test every wheel and every other build, two steps at a time. Logs go to build/matrix/.
#   tools/matrix.sh [--list | STEP...]
# Needs micromamba, qemu-user, gcc, and clang with its OpenMP runtime. $SSLICE_JOBS steps run at a time.
source "$(dirname "$0")/common.sh"
cd "$ROOT"
export PATH=$ROOT/tools:$PATH WHEELS=$WORK NEWEST_PYTHON OLDEST_PYTHON

# The longest come first. x86_64-3.15t and aarch64-3.15t run only when named: not every mirror has that Python.
STEPS=(
    x86_64-3.15 sanitizers aarch64-3.15 Haswell Nehalem clang thread-sanitizer x86_64-3.{14t,14}
    portable no-openmp aarch64-3.{14t,14} oldest install-{sdist,git} torch oldest-torch source-oldest-torch
    install-wheel cibuildwheel
)

# wheel ARCH VERSION: build it once in this run.
wheel() {
    flock "$WHEELS/$1-$2.lock" sh -c '[ -e "$0" ] || { build_wheel.sh "$@" && touch "$0"; }' "$WHEELS/$1-$2" "$@"
}

# share FRACTION COMMAND...: run that much of the random cases.
share() { SSLICE_TEST_SHARE=$1 "${@:2}"; }

# One wheel runs the long form, on every instruction set. Emulators run what depends on the CPU.
run() {
    local arch=${1%%-*} version=${1#*-} vectors=(tests/{kernels,engine})
    case $1 in
    x86_64-"$NEWEST_PYTHON") wheel x86_64 "$NEWEST_PYTHON" && share 1 test_wheel.sh x86_64 "$NEWEST_PYTHON" ;;
    x86_64-*) wheel x86_64 "$version" &&
        share 0.1 test_wheel.sh x86_64 "$version" newest --ignore tests/kernels/test_isa.py ;;
    aarch64-"$NEWEST_PYTHON") wheel aarch64 "$NEWEST_PYTHON" &&
        share 0.1 test_wheel.sh aarch64 "$NEWEST_PYTHON" newest "${vectors[@]}" tests/{api,indexing,runtime} ;;
    aarch64-*) wheel "$arch" "$version" && share 0.1 test_wheel.sh "$arch" "$version" newest tests/{api,runtime} ;;
    Haswell | Nehalem) wheel x86_64 "$NEWEST_PYTHON" && share 0.05 test_wheel.sh x86_64 "$NEWEST_PYTHON" "$1" "${vectors[@]}" ;;
    torch) wheel x86_64 "$NEWEST_PYTHON" && share 0.1 test_wheel.sh x86_64 "$NEWEST_PYTHON" torch ;;
    oldest | oldest-torch) wheel x86_64 "$OLDEST_PYTHON" && share 0.1 test_wheel.sh x86_64 "$OLDEST_PYTHON" "$1" ;;
    install-wheel) wheel x86_64 "$NEWEST_PYTHON" && test_install.sh wheel ;;
    install-*) test_install.sh "$version" ;;
    cibuildwheel) check_cibuildwheel.sh ;;
    *) share 0.1 test_build.sh "$1" ;;
    esac
}

# A step that hangs fails after $SSLICE_STEP_SECONDS.
step() {
    local log=build/matrix/$1.log verdict=ok
    timeout "${SSLICE_STEP_SECONDS:-1800}" bash -c 'run "$0"' "$1" >"$log" 2>&1 &
    trap 'kill $!' INT TERM # timeout leads a process group, which Ctrl-C does not reach
    wait $! || verdict=FAILED
    printf '%-7s%-18s%4d s  %s\n' "$verdict" "$1" "$SECONDS" "$(tail -n 1 "$log")"
    [ "$verdict" = ok ]
}

[ "${1:-}" != --list ] || { echo "${STEPS[*]}" && exit; }
(($#)) || set -- "${STEPS[@]}"
mkdir -p build/matrix
export -f wheel share run step
printf '%s\n' "$@" | xargs -n 1 -P "${SSLICE_JOBS:-2}" bash -c 'step "$0"'
