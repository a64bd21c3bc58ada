#!/bin/sh
# image.sh ARCHIVE FILE: writes the container image of a release's archive as an OCI archive, for this machine's
# architecture. It needs root, mmdebstrap, micromamba and buildah, but no container runtime.
set -eu
. "$(dirname "$0")/common.sh"
[ $# = 2 ] || fail "usage: image.sh ARCHIVE FILE"

make_work_folder

# GitLab's job needs a shell, curl and jq. Git needs ssh for some sources, and ssh an account.
user=65532
# shellcheck disable=SC2016 # A hook gets the image's root as $1.
mmdebstrap --quiet --variant=essential --include=ca-certificates,curl,git,jq,openssh-client \
  --dpkgopt='path-exclude=/usr/share/man/*' --dpkgopt='path-exclude=/usr/share/locale/*' \
  --dpkgopt='path-exclude=/usr/share/doc/*' --dpkgopt='path-include=/usr/share/doc/*/copyright' \
  --customize-hook='chroot "$1" useradd --create-home --user-group --uid '"$user"' beget' \
  --customize-hook='chroot "$1" install -d -o beget -g beget /repository' \
  --customize-hook='chroot "$1" git config --system safe.directory "*"' \
  --customize-hook='rm -f "$1/etc/hostname" "$1/etc/resolv.conf"' \
  trixie "$work/debian.tar"

micromamba create --quiet --yes --prefix "$work/tools" --override-channels --channel conda-forge \
  kubernetes-helm=4 kustomize=5.8 >/dev/null
tar -xzof "$1" -C "$work"

container=$(builder from --quiet scratch)
builder add --quiet "$container" "$work/debian.tar" /
builder copy --quiet --chmod 755 "$container" "$work/tools/bin/helm" "$work/tools/bin/kustomize" "$work/beget" /usr/local/bin/
builder copy --quiet "$container" "$work/LICENSE" /usr/share/doc/beget/
# There is no entrypoint, as GitLab starts a shell.
builder config --user "$user:$user" --workingdir /repository --cmd '["beget", "--help"]' \
  --env HOME=/home/beget --env PATH=/usr/local/bin:/usr/bin:/bin \
  --label org.opencontainers.image.title=beget --label "org.opencontainers.image.version=$version" "$container"
builder commit --quiet --disable-compression=false "$container" "oci-archive:$2" >/dev/null
