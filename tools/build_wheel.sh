#!/usr/bin/env bash
# Build a manylinux_2_17 wheel into dist/, on an x86-64 Linux machine, without Docker.
#   tools/build_wheel.sh x86_64|aarch64 3.14|3.14t|3.15|3.15t
source "$(dirname "$0")/common.sh"
[[ $# = 2 && $1 =~ ^(x86_64|aarch64)$ && $2 =~ ^3\.[0-9]+t?$ ]] || usage
arch=$1 version=$2

python=$(build_python "$version")
gcc=$(gcc_env "$arch")
tools=$gcc/bin/$arch-conda-linux-gnu
headers=$(python_env "$arch" "$version")/include/python$version
make_sdist

CC=$tools-gcc LDSHARED="$tools-gcc -shared" CFLAGS="-DNDEBUG -fwrapv -I$headers" \
    _PYTHON_HOST_PLATFORM=linux-$arch SETUPTOOLS_EXT_SUFFIX=.cpython-${version/./}-$arch-linux-gnu.so \
    quietly "$python" -m pip wheel --verbose --no-build-isolation --no-deps --wheel-dir "$WORK/raw" "$WORK/source"
show_warnings

# The record of the conda package that owns the toolchain's libgomp is named NAME-VERSION-BUILD.json.
libgomp=$(realpath "$("$tools-gcc" -print-file-name=libgomp.so)")
package=$(basename "$(grep -lF "\"$(realpath --relative-to "$gcc" "$libgomp")\"" "$gcc"/conda-meta/*.json)" .json)
release=$(echo "$package" | awk -F- '{ print $(NF - 1) }')
origin="https://ftp.gnu.org/gnu/gcc/gcc-$release/, built as conda-forge's $package"
origin+=" by the recipe at https://github.com/conda-forge/ctng-compilers-feedstock"

# auditwheel must find the target's strip and that libgomp.
mkdir "$WORK/bin"
ln -s "$tools-strip" "$WORK/bin/strip"
PATH=$WORK/bin:$(dirname "$python"):$PATH AUDITWHEEL_LD_LIBRARY_PATH=$(dirname "$libgomp") \
    quietly "$ROOT/tools/repair_wheel.sh" "$WORK"/raw/*.whl "$WORK/repaired" "$release" "$origin"

wheel=$(echo "$WORK"/repaired/*.whl)
[[ $wheel == *manylinux_2_17_$arch* ]] || fail "$wheel needs a glibc newer than 2.17"
(($(stat -c %s "$wheel") < 2000000)) || fail "$wheel is over 2 MB"
mkdir -p "$ROOT/dist"
mv "$wheel" "$ROOT/dist"
du -k --apparent-size "$ROOT/dist/$(basename "$wheel")"
