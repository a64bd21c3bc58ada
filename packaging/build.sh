#!/bin/sh
# build.sh TARGET DIR: builds beget for one of the release's targets, and packs it into DIR.
# For Linux it needs musl-gcc, from Debian's musl-tools, and a machine of the target's architecture.
set -eu
. "$(dirname "$0")/common.sh"
[ $# = 2 ] || fail "usage: build.sh TARGET DIR"
target=$1

case $target in
  *-linux-musl) export CC=musl-gcc ;;
  # The wheels' names promise this.
  *-apple-darwin) export MACOSX_DEPLOYMENT_TARGET=11.0 ;;
  *) fail "$target is not a target of the release" ;;
esac
rustup target add "$target"
cargo build --profile dist --locked --manifest-path "$source_root/Cargo.toml" --target "$target"

binary=${CARGO_TARGET_DIR:-$source_root/target}/$target/dist/beget
case $target in
  *-linux-musl)
    headers=$(readelf --program-headers --dynamic "$binary")
    case $headers in *INTERP* | *NEEDED*) fail "$binary is not static" ;; esac
    ;;
esac
"$source_root/packaging/pack.sh" "$binary" "$target" "$2"
