#!/usr/bin/env bash
# Build the sdist another way, with the system's compilers, and test it on every instruction set.
#   tools/test_build.sh sanitizers|thread-sanitizer|clang|no-openmp|portable [SEEDS]
# SEEDS repeats the random tests with that many more seeds.
source "$(dirname "$0")/common.sh"
(($# >= 1)) || { sed -n '2,4s/^# //p' "$0" >&2; exit 2; }

python=$(build_python 3.11)
source=$(unpack_sdist "$python")
export CC=gcc CFLAGS="-DNDEBUG"
run=(env "PYTHONPATH=$WORK/site") selection="not frameworks" expected=config.openmp paths=(tests)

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
no-openmp)
    CC=$WORK/cc expected="not config.openmp and config.num_threads == 1"
    printf '#!/bin/sh\ncase " $* " in *" -fopenmp "*) exit 1 ;; esac\nexec gcc "$@"\n' >"$CC"
    chmod +x "$CC"
    ;;
portable) CFLAGS+=" -DSSLICE_PORTABLE" expected="config.vectors == 'portable'" ;;
*) echo "unknown build: $1" >&2 && exit 2 ;;
esac

LDSHARED="$CC -shared" "$python" -m pip install --verbose --no-build-isolation --prefer-binary \
    --target "$WORK/site" "$source" "${TEST_PACKAGES[@]}" >"$WORK/build.log" 2>&1 || { cat "$WORK/build.log"; exit 1; }
[ "$1" != no-openmp ] || grep "has no OpenMP" "$WORK/build.log"

enter_tests
"${run[@]}" "$python" -c "import sslice; config = sslice.config(); assert $expected, config"
"${run[@]}" "$python" -m pytest -q --capture=sys -m "$selection" "${paths[@]}"
for seed in $(seq "${2:-0}"); do
    "${run[@]}" SSLICE_TEST_SEED="$seed" "$python" -m pytest -q --capture=sys \
        tests/*/test_{kernels,out,isa,indexing,misbehaving}.py | tail -n 30
done
