#!/bin/sh
# checksums.sh TAG DIR: adds SOURCE and SHA256SUMS to the archives and wheels in DIR, which makes it a release.
set -eu
. "$(dirname "$0")/common.sh"
[ $# = 2 ] || fail "usage: checksums.sh TAG DIR"
[ "$1" = "v$version" ] || fail "the tag is $1, but the version in Cargo.toml is $version"

source_digest >"$2/SOURCE"
cd "$2"
$sha256 SOURCE beget-*.tar.gz beget-*.whl >SHA256SUMS
