#!/usr/bin/env bash
# Test a wheel from dist/, installed outside the checkout. Emulation needs qemu-user.
#   tools/test_wheel.sh ARCH PYTHON [newest|oldest|Nehalem|Haswell|torch|oldest-torch [PYTEST ARGUMENTS]]
# newest: the newest NumPy. oldest: the oldest NumPy that we allow, on the oldest C library that it allows.
# Nehalem, Haswell: that emulated CPU. torch: beside torch, in both import orders.
# oldest-torch: the same with torch 2.9, which brings an older libgomp. aarch64 is always emulated.
source "$(dirname "$0")/common.sh"
(($# >= 2)) || usage
arch=$1 version=$2 setting=${3:-newest}

native=$(python_env x86_64 "$version")/bin/python
wheel=$(find_wheel "$arch" "$version")
python=("$native") selection="not frameworks" expected=True
unset OPENBLAS_CORETYPE

case $arch/$setting in
aarch64/*)
    sysroot=$(oldest_system aarch64)
    python=(qemu-aarch64 -cpu neoverse-n1 -L "$sysroot" "$(python_env aarch64 "$version")/bin/python")
    selection+=" and not process" expected="config.vectors == 'NEON'"
    ;;
*/oldest)
    sysroot=$(oldest_system x86_64)
    python=("$native-glibc-$OLDEST_GLIBC")
    cp -L "$native" "${python[0]}"
    "$(dirname "$(build_python "$version")")/patchelf" --set-interpreter "$sysroot/lib64/ld-linux-x86-64.so.2" \
        --force-rpath --set-rpath "$sysroot/lib64:$(dirname "$native")/../lib:$(gcc_env x86_64)/lib" "${python[0]}"
    expected="os.confstr('CS_GNU_LIBC_VERSION') == 'glibc $OLDEST_GLIBC'"
    ;;
*/Nehalem | */Haswell)
    python=(qemu-x86_64 -cpu "$setting,check=off" "$native")
    selection+=" and not process"
    expected="config.isa == {'Nehalem': 'baseline', 'Haswell': 'avx2'}['$setting']"
    ;;
*/torch | */oldest-torch) selection="frameworks" ;;
*/newest) ;;
*) fail "unknown setting: $setting" ;;
esac

make_site "$arch" "$version" "$setting"
"$native" -m pip install --quiet --root-user-action=ignore --no-deps --platform "manylinux2014_$arch" \
    --target "$WORK/site" "$wheel"
enter_tests
export PYTHONPATH=$WORK/site
"${python[@]}" - <<PYTHON
import os, sys, numpy, sslice
config = sslice.config()
print("$arch $version $setting:", config.vectors, "NumPy", numpy.__version__, os.confstr("CS_GNU_LIBC_VERSION"))
assert sslice.__file__.startswith("$WORK/site") and config.openmp and $expected
assert not "$version".endswith("t") or not sys._is_gil_enabled()
PYTHON
"${python[@]}" check_installed.py
"${python[@]}" -m pytest -q --long -m "$selection" "${@:4}"
