#!/usr/bin/env bash
# server.sh VERSION DIR: builds the kube-apiserver of a release, such as 1.36.8, into DIR.
set -euo pipefail
version=${1:?usage: server.sh VERSION DIR}
mkdir -p "${2:?usage: server.sh VERSION DIR}"
target=$(cd "$2" && pwd)
if [[ -x $target/kube-apiserver && $("$target/kube-apiserver" --version) == "Kubernetes v$version" ]]; then exit; fi
# shellcheck source=tests/appliers/go-env.sh
. "$(dirname "$0")/../appliers/go-env.sh"

module=$(mktemp -d)
trap 'rm -rf "$module"' EXIT
cd "$module"
go mod init server 2>/dev/null
# Kubernetes' own go.mod names its libraries at a version that does not exist.
manifest=$(go list -m -f '{{.GoMod}}' "k8s.io/kubernetes@v$version")
awk '$2 == "=>" && $3 ~ /^\.\/staging\// { print $1 }' "$manifest" | while read -r library; do
  go mod edit -replace "$library=$library@v0.${version#1.}"
done
go mod edit -require "k8s.io/kubernetes@v$version"

IFS=. read -r major minor _ <<<"$version"
stamp=k8s.io/component-base/version
go build -mod=mod "$quickly" -o "$target/kube-apiserver" \
  -ldflags="-s -w -X $stamp.gitVersion=v$version -X $stamp.gitMajor=$major -X $stamp.gitMinor=$minor" \
  k8s.io/kubernetes/cmd/kube-apiserver
