# shellcheck shell=sh
# What the scripts in this folder share. They need only a POSIX shell, as the action and pip run them on any machine.

source_root=$(cd "$(dirname "$0")/.." && pwd)
# shellcheck disable=SC2034 # The other scripts use it.
version=$(sed -n 's/^version = "\(.*\)"$/\1/p' "$source_root/Cargo.toml" | head -n 1)

# macOS has only the second program.
if command -v sha256sum >/dev/null; then sha256=sha256sum; else sha256='shasum -a 256'; fi

fail() {
  echo "$(basename "$0"): $*" >&2
  exit 2
}

# Sets `work` to a folder that is deleted when the script ends.
make_work_folder() {
  work=$(mktemp -d)
  trap 'rm -rf "$work"' EXIT
}

# buildah, with its storage in that folder.
builder() { buildah --root "$work/storage" --runroot "$work/run" --storage-driver vfs "$@"; }

# A digest of all that the binary is built from. A commit after a release has the release's version, but not this.
source_digest() {
  (
    cd "$source_root" || exit
    # shellcheck disable=SC2086 # The program may have arguments.
    find Cargo.toml Cargo.lock src schemas -type f ! -name '.*' ! -path '*/__pycache__/*' -exec $sha256 {} + |
      LC_ALL=C sort | $sha256 | cut -d ' ' -f 1
  )
}
