name: CI
on:
  push:
    branches: [main]
  pull_request:
permissions:
  contents: read
jobs:
  test:
    strategy:
      matrix:
        os: [ubuntu-latest, macos-latest]
    runs-on: ${{ matrix.os }}
    steps:
    - uses: actions/checkout@v5
    - run: cargo test --locked
  all:
    runs-on: ubuntu-latest
    timeout-minutes: 90
    steps:
    - uses: actions/checkout@v5
    - uses: actions/setup-go@v6
      with:
        go-version-file: tests/appliers/go.mod
        cache-dependency-path: tests/appliers/**/go.sum
    - uses: mamba-org/setup-micromamba@v2
    - run: tests/conformance/fetch-crds.sh "$RUNNER_TEMP/crds"
    - run: sudo --preserve-env env "PATH=$PATH" BEGET_UPSTREAM_CRDS="$RUNNER_TEMP/crds" bash .ci/run
