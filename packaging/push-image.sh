#!/bin/sh
# push-image.sh REPOSITORY FILE...: pushes the images that image.sh wrote, one for each architecture, as REPOSITORY:VERSION.
set -eu
. "$(dirname "$0")/common.sh"
[ $# -ge 2 ] || fail "usage: push-image.sh REPOSITORY FILE..."
# A name on GitHub may have capitals, and an image's may not.
repository=$(printf %s "$1" | tr '[:upper:]' '[:lower:]')
shift

make_work_folder

builder manifest create beget >/dev/null
for file; do
  builder manifest add beget "oci-archive:$file" >/dev/null
done
builder manifest push --quiet --all beget "docker://$repository:$version"
