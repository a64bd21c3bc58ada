name: Advisories
on:
  push:
    branches: [main]
  pull_request:
  # An advisory can appear while nothing here changes.
  schedule:
  - cron: "17 5 * * 1"
permissions:
  contents: read
jobs:
  advisories:
    runs-on: ubuntu-latest
    timeout-minutes: 15
    steps:
    - uses: actions/checkout@v5
    - uses: mamba-org/setup-micromamba@v2
    - run: |
        micromamba create -qy -p "$RUNNER_TEMP/tools" -c conda-forge cargo-deny=0.19
        echo "$RUNNER_TEMP/tools/bin" >>"$GITHUB_PATH"
    - run: cargo deny --locked check --config .ci/deny.toml advisories
