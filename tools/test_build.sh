#!/usr/bin/env bash
# Build the sdist another way, with the system's compilers, and test it on every instruction set.
#   tools/test_build.sh sanitizers|thread-sanitizer|clang|no-openmp|portable|source-oldest-torch [SEEDS]
# source-oldest-torch is a plain build beside that torch, whose old libgomp it then has to use.
# SEEDS repeats the random tests with that many more seeds.
source "$(dirname "$0")/common.sh"
(($# >= 1)) || usage

version=$NEWEST_PYTHON
[ "$1" != source-oldest-torch ] || version=$OLDEST_PYTHON
python=$(build_python "$version")
make_sdist
export CC=gcc CFLAGS="-DNDEBUG"
run=(env "PYTHONPATH=$WORK/site") selection="not frameworks" expected=config.openmp paths=(tests) packages=newest

# wrap_gcc SCRIPT: compile through that shell script.
wrap_gcc() { CC=$WORK/cc && printf '#!/bin/sh\n%s\n' "$1" >"$CC" && chmod +x "$CC"; }

# At setup.py's -O3 -g, instrumented kernels take several times as long to compile.
[[ $1 != *sanitizer* ]] || wrap_gcc 'exec gcc "$@" -O1 -g1'

case $1 in
sanitizers)
    # Without -fwrapv, so that signed overflow is reported. CPython never frees everything, so no leak check.
    CFLAGS="-fsanitize=address,undefined -fno-sanitize-recover=all"
    export LDFLAGS=$CFLAGS SSLICE_DEBUG=1
    run+=("LD_PRELOAD=$(gcc -print-file-name=libasan.so):$(gcc -print-file-name=libstdc++.so)" PYTHONMALLOC=malloc)
    run+=(ASAN_OPTIONS=detect_leaks=0:allocator_may_return_null=1)
    selection+=" and not footprint"
    expected+=" and b'__asan_report' in open(sslice._tensor.__file__, 'rb').read()"
    ;;
thread-sanitizer)
    CFLAGS="-fsanitize=thread"
    export LDFLAGS=$CFLAGS SSLICE_DEBUG=1
    # GCC 12's runtime needs a fixed address layout. A child of a fork among threads starts its own team.
    run=(setarch -R "${run[@]}" "LD_PRELOAD=$(gcc -print-file-name=libtsan.so)")
    run+=(TSAN_OPTIONS=halt_on_error=1:die_after_fork=0:allocator_may_return_null=1)
    selection+=" and not footprint" paths=(tests/runtime/test_{threads,host}.py)
    expected+=" and b'__tsan_read' in open(sslice._runtime.team.__file__, 'rb').read()"
    ;;
clang) CC=clang ;;
source-oldest-torch) selection=frameworks packages=oldest-torch paths=(tests/runtime) ;;
no-openmp)
    wrap_gcc 'case " $* " in *" -fopenmp "*) exit 1 ;; esac; exec gcc "$@"'
    expected="not config.openmp and config.num_threads == 1"
    ;;
portable)
    CFLAGS+=" -DSSLICE_PORTABLE" expected="config.vectors == 'portable'"
    paths+=(--ignore tests/kernels/test_isa.py) # every instruction set has the same kernels
    ;;
*) fail "unknown build: $1" ;;
esac

make_site x86_64 "$version" "$packages"
LDSHARED="$CC -shared" quietly "$python" -m pip install --verbose --no-build-isolation --no-deps \
    --target "$WORK/site" "$WORK/source"
show_warnings
[ "$1" != no-openmp ] || grep "has no OpenMP" "$WORK/log"

enter_tests
"${run[@]}" "$python" -c "import sslice; config = sslice.config(); assert $expected, config"
"${run[@]}" "$python" -m pytest -q --long --capture=sys -m "$selection" "${paths[@]}"
for seed in $(seq "${2:-0}"); do
    "${run[@]}" SSLICE_TEST_SEED="$seed" "$python" -m pytest -q --long --capture=sys \
        tests/{kernels,engine,indexing} tests/api/test_misbehaving.py | tail -n 30
done
