#!/usr/bin/env bash
# releases.sh DIR [RELEASE...]: has the kube-apiserver of each release, such as 1.37, judge beget. The default is all.
# A server that is not in DIR yet is built or installed there. SEED and ROUNDS choose the random mutations.
set -euo pipefail
mkdir -p "${1:?usage: releases.sh DIR [RELEASE...]}"
servers=$(cd "$1" && pwd)
shift
cd "$(dirname "$0")/../.."

# The newest is the one in tests/appliers/go.mod, so that the two builds share Go's cache.
newest=$(awk '$1 == "k8s.io/kubernetes" { print substr($2, 2) }' tests/appliers/go.mod)
declare -A versions=([1.33]=1.33.4 [1.34]=1.34.3 [1.35]=1.35.4 [1.36]=1.36.3 [1.37]=$newest)
if (($# == 0)); then set -- 1.33 1.34 1.35 1.36 1.37; fi

# provide RELEASE: leaves its server in $servers/RELEASE. conda-forge has the older ones, which saves a build.
provide() {
  local folder=$servers/$1 version=${versions[$1]:?"no such release: $1"}
  if [[ $1 != 1.3[34] ]]; then
    tests/conformance/server.sh "$version" "$folder"
  elif [[ ! -x $folder/kube-apiserver ]]; then
    micromamba create -qy -p "$folder" -c conda-forge "kubernetes-server=$version"
    ln -s bin/kube-apiserver "$folder/kube-apiserver"
  fi
}

failed=()
for release in "$@"; do
  provide "$release"
  echo "Kubernetes $release"
  PATH=$servers/$release:$PATH KUBERNETES=$release ROUNDS=${ROUNDS:-6} \
    cargo test --locked --test conformance -- --nocapture releases:: differential:: || failed+=("$release")
done
if ((${#failed[@]})); then
  echo "releases.sh: failed for ${failed[*]}" >&2
  exit 1
fi
