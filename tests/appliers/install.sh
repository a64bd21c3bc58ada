#!/usr/bin/env bash
# install.sh DIR: builds the controllers that go.mod pins into DIR/bin, and copies their own CRDs into DIR/crds.
set -euo pipefail
mkdir -p "${1:?usage: install.sh DIR}"
target=$(cd "$1" && pwd)
cd "$(dirname "$0")"
# shellcheck source=tests/appliers/go-env.sh
. ./go-env.sh

# build NAME PACKAGE
build() {
  go build "$quickly" -ldflags='-s -w' -o "$target/bin/$1" "$2"
}

# crds FOLDER MODULE PATH PATTERN
crds() {
  mkdir -p "$target/crds/$1"
  find "$(go list -m -f '{{.Dir}}' "$2")/$3" -name "$4" -exec install -m 644 {} "$target/crds/$1" \;
}

build gitserver ./gitserver
build source-controller github.com/fluxcd/source-controller
build kustomize-controller github.com/fluxcd/kustomize-controller
build helm-controller github.com/fluxcd/helm-controller
build argocd github.com/argoproj/argo-cd/v3/cmd
install "$(go list -m -f '{{.Dir}}' github.com/argoproj/argo-cd/v3)/hack/git-verify-wrapper.sh" "$target/bin"
crds flux github.com/fluxcd/source-controller config/crd/bases '*.yaml'
crds flux github.com/fluxcd/kustomize-controller config/crd/bases '*.yaml'
crds helm-controller github.com/fluxcd/helm-controller config/crd/bases '*.yaml'
crds argo-cd github.com/argoproj/argo-cd/v3 manifests/crds application-crd.yaml
crds argo-cd github.com/argoproj/argo-cd/v3 manifests/crds appproject-crd.yaml

cd workflows
build workflow-controller github.com/argoproj/argo-workflows/v4/cmd/workflow-controller
build argo-lint ./argo-lint
crds argo-workflows github.com/argoproj/argo-workflows/v4 manifests/base/crds/minimal 'argoproj.io_*.yaml'
# The full schemas are slow to install, and only this one judges what beget renders.
crds argo-workflows github.com/argoproj/argo-workflows/v4 manifests/base/crds/full argoproj.io_workflows.yaml
# These are installed nowhere. The test of random Jobs holds what beget renders to them.
crds argo-workflows-full github.com/argoproj/argo-workflows/v4 manifests/base/crds/full 'argoproj.io_*workflows.yaml'
