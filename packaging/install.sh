#!/bin/sh
# install.sh RELEASES DIR: puts this source's beget into DIR/bin, from its release if it has one, and else with cargo.
set -eu
. "$(dirname "$0")/common.sh"
[ $# = 2 ] || fail "usage: install.sh RELEASES DIR"

mkdir -p "$2/bin"
code=0
archive=$(sh "$source_root/packaging/download.sh" "$1" archive "$2") || code=$?
case $code in
  0)
    tar -xzof "$archive" -C "$2/bin" beget
    rm "$archive"
    ;;
  1)
    command -v cargo >/dev/null || fail "beget must be built instead, which needs Rust"
    echo "Building it instead, which takes some minutes." >&2
    cargo install --locked --force --path "$source_root" --root "$2"
    ;;
  *) exit "$code" ;;
esac
