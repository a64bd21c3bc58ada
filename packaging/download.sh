#!/bin/sh
# download.sh RELEASES archive|wheel DIR: downloads this machine's file of the release that was built from this source,
# verifies its checksum, and prints its path. RELEASES is the URL that has a folder for each tag.
#
# Exits 1 if there is no such file, so that the caller can build instead, and 2 if there is one and it cannot be trusted.
set -eu
. "$(dirname "$0")/common.sh"
[ $# = 3 ] || fail "usage: download.sh RELEASES archive|wheel DIR"
release=${1%/}/v$version

none() {
  echo "No binary of this version of beget can be had: $*." >&2
  exit 1
}

get() {
  curl --fail --silent --show-error --location --proto-redir =https --connect-timeout 20 --speed-time 60 --retry 3 \
    --output "$work/$1" "$release/$1"
}

get_and_verify() {
  get "$1" || fail "$1 is listed in the release, but cannot be downloaded"
  actual=$(cd "$work" && $sha256 "$1")
  grep -qxF "$actual" "$work/SHA256SUMS" || fail "$1 does not have the checksum that the release lists"
}

[ -n "$1" ] || none "it is not known where its releases are"
command -v curl >/dev/null || none "to download it, install curl"
case "$(uname -s) $(uname -m)" in
  'Linux x86_64') target=x86_64-unknown-linux-musl platform=manylinux_2_17_x86_64 ;;
  'Linux aarch64') target=aarch64-unknown-linux-musl platform=manylinux_2_17_aarch64 ;;
  'Darwin x86_64') target=x86_64-apple-darwin platform=macosx_11_0_x86_64 ;;
  'Darwin arm64') target=aarch64-apple-darwin platform=macosx_11_0_arm64 ;;
  *) none "none is built for $(uname -sm)" ;;
esac
case $2 in
  archive) pattern="beget-$target\\.tar\\.gz" ;;
  wheel) pattern="beget-[0-9a-z.]*-py3-none-${platform}[0-9a-z_.]*\\.whl" ;;
  *) fail "$2 is neither archive nor wheel" ;;
esac

make_work_folder
get SHA256SUMS || none "the release v$version cannot be read"
grep -q '  SOURCE$' "$work/SHA256SUMS" || none "the release v$version does not say what it was built from"
get_and_verify SOURCE
[ "$(cat "$work/SOURCE")" = "$(source_digest)" ] || none "the source has changed since the release v$version"
name=$(sed -n "s/^[0-9a-f]*  \\($pattern\\)\$/\\1/p" "$work/SHA256SUMS" | head -n 1)
[ -n "$name" ] || none "the release v$version has no $2 for $target"
get_and_verify "$name"
mv "$work/$name" "$3/" || fail "cannot write to $3"
echo "$3/$name"
