# Shared by the scripts here. Needs micromamba. Toolchains are kept in $SSLICE_TOOLCHAINS.
set -euo pipefail

ROOT=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
TOOLCHAINS=${SSLICE_TOOLCHAINS:-$ROOT/build/toolchains}
NEWEST_PYTHON=3.15 # for whatever is built or run with only one
OLDEST_PYTHON=3.14
OLDEST_GLIBC=2.28 # for which NumPy has wheels
WORK=$(mktemp -d)
trap 'rm -rf "$WORK"' EXIT

# cached NAME COMMAND...: print a folder of $TOOLCHAINS. The first time, COMMAND fills it, given it as last argument.
cached() (
    folder=$TOOLCHAINS/$1
    mkdir -p "$TOOLCHAINS"
    exec 9>"$folder.lock"
    flock 9
    if [ ! -e "$folder/.complete" ]; then
        rm -rf "$folder"
        "${@:2}" "$folder" >&2 || exit
        touch "$folder/.complete"
    fi
    echo "$folder"
)

# conda_env NAME ARGUMENTS...: print the folder of a conda environment.
conda_env() { cached "$1" micromamba create --quiet --yes --override-channels -c conda-forge "${@:2}" --prefix; }

# pip_site NAME PYTHON ARGUMENTS...: print a folder of packages, for PYTHONPATH.
pip_site() { cached "$1" "$2" -m pip install --quiet --root-user-action=ignore --only-binary=:all: "${@:3}" --target; }

conda_platform() { if [ "$1" = x86_64 ]; then echo linux-64; else echo "linux-$1"; fi; }

# python_env ARCH VERSION, where VERSION is such as 3.15 or 3.14t.
python_env() {
    conda_env "python-$2-$1" --platform "$(conda_platform "$1")" "python=${2%t}" "python_abi=*=*_cp${2/./}" pip
}

# gcc_env ARCH: GCC for that architecture, against glibc 2.17.
gcc_env() {
    local platform
    platform=$(conda_platform "$1")
    conda_env "gcc-$1" "gcc_impl_$platform=14" "sysroot_$platform=2.17"
}

# oldest_system ARCH: print the root folder of a system with the oldest C library.
oldest_system() {
    local prefix
    prefix=$(conda_env "glibc-$OLDEST_GLIBC-$1" "sysroot_$(conda_platform "$1")=$OLDEST_GLIBC") &&
        echo "$prefix/$1-conda-linux-gnu/sysroot"
}

make_build_venv() {
    "$1" -m venv --without-pip "$2" && "$1" -m pip --python "$2/bin/python" install --quiet --prefer-binary \
        pip build wheel auditwheel patchelf setuptools Cython numpy
}

# build_python VERSION: a native Python that has the build tools.
build_python() {
    local prefix
    prefix=$(python_env x86_64 "$1") && prefix=$(cached "build-$1" make_build_venv "$prefix/bin/python") &&
        echo "$prefix/bin/python"
}

# test_packages ARCH VERSION [SETTING]: print a folder of what the tests import, as test_wheel.sh describes it.
test_packages() {
    local python name=newest packages=(numpy pytest ml_dtypes threadpoolctl)
    python=$(python_env x86_64 "$2")/bin/python || return
    case $1/${3:-} in
    aarch64/*) packages+=(--platform manylinux2014_aarch64 --platform "manylinux_${OLDEST_GLIBC/./_}_aarch64") ;;
    */oldest)
        name=$(grep -oP '^dependencies = \["numpy>=\K[0-9.]+' "$ROOT/pyproject.toml")
        packages+=(--platform manylinux2014_x86_64 --platform "manylinux_${OLDEST_GLIBC/./_}_x86_64" "numpy==$name")
        ;;
    */torch) name=torch packages+=("${SSLICE_TORCH:-torch}") ;;
    */oldest-torch) name=torch-2.9 packages+=(torch==2.9.0) ;; # the first with a build for our oldest Python
    esac
    pip_site "packages-$2-$1-$name" "$python" "${packages[@]}"
}

# make_site ARCH VERSION [SETTING]: link those into $WORK/site, where sslice goes too: the tests' child
# processes look in no other folder.
make_site() {
    local packages
    packages=$(test_packages "$@")
    mkdir "$WORK/site"
    ln -s "$packages"/* "$WORK/site"
}

# make_sdist: make $WORK/tree, the checkout less what git ignores; $WORK/sdist/*.tar.gz from that; and
# $WORK/source, the sdist unpacked. A stale egg-info in the checkout would hide a gap in MANIFEST.in.
make_sdist() {
    local python folder
    python=$(build_python "$NEWEST_PYTHON")
    mkdir "$WORK"/{tree,source}
    git -C "$ROOT" ls-files -z --cached --others --exclude-standard |
        tar -c -C "$ROOT" --null --ignore-failed-read -T - | tar -x -C "$WORK/tree"
    quietly "$python" -m build --sdist --no-isolation --outdir "$WORK/sdist" "$WORK/tree"
    tar -xf "$WORK"/sdist/*.tar.gz -C "$WORK/source" --strip-components 1
    for folder in sslice tests examples docs; do
        diff -rq "$WORK"/{tree,source}/$folder >&2 || fail "the sdist's $folder/ is not the checkout's"
    done
    ! grep -E "^License.*(GPL|GCC|libgomp)" "$WORK/source/PKG-INFO" || fail "the sdist has no libgomp to license"
}

# enter_tests: move to a copy of the tests, where the checkout's own package cannot be imported.
enter_tests() {
    mkdir "$WORK/run"
    cp -r "$ROOT"/{tests,examples,docs,README.md,pyproject.toml} "$WORK/run"
    cp "$ROOT/tools/check_installed.py" "$WORK/run"
    cd "$WORK/run"
}

# quietly COMMAND...: keep its output in $WORK/log, and show that if it fails.
quietly() { "$@" >"$WORK/log" 2>&1 || { cat "$WORK/log" >&2 && return 1; }; }

# show_warnings: the compiler's and Cython's from the last quiet command, but for Cython's own unused helpers.
show_warnings() { grep -E ": warning: |warning: sslice/" "$WORK/log" | grep -v "unused function .__Pyx" | sort -u || true; }

# usage: show the comment that opens the script.
usage() { sed -n '2,/^[^#]/s/^# //p' "$0" >&2 && exit 2; }

fail() { echo "$*" >&2 && exit 1; }

# find_wheel ARCH VERSION
find_wheel() { ls -t "$ROOT"/dist/sslice-*-cp"${2/./}"-manylinux*_"$1".whl | head -n 1; }
