#!/bin/sh
# pack.sh BINARY TARGET DIR: writes the archive and the Python wheel that hold a binary.
set -eu
. "$(dirname "$0")/common.sh"
[ $# = 3 ] || fail "usage: pack.sh BINARY TARGET DIR"

make_work_folder
cp "$1" "$work/beget"
cp "$source_root/LICENSE" "$work"
mkdir -p "$3"
# Otherwise macOS adds a second file for each one's attributes.
COPYFILE_DISABLE=1 tar -czf "$3/beget-$2.tar.gz" -C "$work" LICENSE beget
python3 "$source_root/packaging/beget_wheel.py" "$1" "$2" "$3"
