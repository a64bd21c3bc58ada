#!/usr/bin/env bash
# Checks the tests' own Go programs.
set -euo pipefail
cd "$(dirname "$0")"
# shellcheck source=tests/appliers/go-env.sh
. ./go-env.sh

[[ -z $(gofmt -l .) ]] || { gofmt -d .; exit 1; }
go vet "$quickly" ./gitserver ./envsubst
go -C workflows vet "$quickly" ./argo-lint
