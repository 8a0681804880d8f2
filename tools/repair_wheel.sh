#!/usr/bin/env bash
# Bundle libgomp into a wheel that links to it, with its licence. Needs auditwheel and wheel.
#   tools/repair_wheel.sh WHEEL FOLDER LIBGOMP_VERSION LIBGOMP_SOURCE
source "$(dirname "$0")/common.sh"
[[ $# = 4 && $3 =~ ^[0-9]+\. ]] || usage

auditwheel repair --strip --wheel-dir "$WORK" "$1"
python -m wheel unpack --dest "$WORK/unpacked" "$WORK"/*.whl
contents=$(echo "$WORK"/unpacked/*)

# Beside the library and not in the metadata, where scanners would take it for sslice's own licence.
if compgen -G "$contents/sslice.libs/libgomp*"; then
    cp -r "$ROOT/licenses" "$contents/sslice.libs"
    printf 'Version: %s\nSource: %s\n' "$3" "$4" >>"$contents/sslice.libs/licenses/libgomp-NOTICE.txt"
fi
mkdir -p "$2"
python -m wheel pack --dest-dir "$2" "$contents"
