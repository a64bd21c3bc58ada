name: Release
on:
  push:
    tags: ["v*"]
  # This builds everything, and publishes nothing.
  workflow_dispatch:
permissions:
  contents: read
jobs:
  build:
    strategy:
      matrix:
        include:
        - {os: ubuntu-24.04, target: x86_64-unknown-linux-musl}
        - {os: ubuntu-24.04-arm, target: aarch64-unknown-linux-musl}
        - {os: macos-latest, target: aarch64-apple-darwin}
        - {os: macos-latest, target: x86_64-apple-darwin}
    runs-on: ${{ matrix.os }}
    env:
      TARGET: ${{ matrix.target }}
    steps:
    - uses: actions/checkout@v5
    - if: runner.os == 'Linux'
      run: |
        sudo apt-get update -qq
        sudo apt-get install -qq --no-install-recommends buildah debian-archive-keyring mmdebstrap musl-tools
    - run: packaging/build.sh "$TARGET" dist
    - name: Install the wheel, and render with it
      # This one is built on the other architecture.
      if: matrix.target != 'x86_64-apple-darwin'
      run: |
        python3 -m venv "$RUNNER_TEMP/venv"
        PATH=$RUNNER_TEMP/venv/bin:$PATH
        pip install dist/*.whl
        beget init "$RUNNER_TEMP/site"
        beget -C "$RUNNER_TEMP/site" render
    - if: runner.os == 'Linux'
      uses: mamba-org/setup-micromamba@v2
    - if: runner.os == 'Linux'
      run: sudo env "PATH=$PATH" packaging/image.sh "dist/beget-$TARGET.tar.gz" "dist/image-$TARGET.tar"
    - uses: actions/upload-artifact@v4
      with:
        name: ${{ matrix.target }}
        path: dist
  release:
    needs: build
    if: github.event_name == 'push'
    runs-on: ubuntu-24.04
    permissions:
      contents: write
      packages: write
    env:
      GH_TOKEN: ${{ github.token }}
    steps:
    - uses: actions/checkout@v5
    - uses: actions/download-artifact@v5
      with:
        path: dist
        merge-multiple: true
    - run: packaging/checksums.sh "$GITHUB_REF_NAME" dist
    - run: |
        echo "$GH_TOKEN" | sudo buildah login --username "$GITHUB_ACTOR" --password-stdin ghcr.io
        sudo packaging/push-image.sh "ghcr.io/$GITHUB_REPOSITORY" dist/image-*.tar
    - run: gh release create "$GITHUB_REF_NAME" --generate-notes dist/beget-* dist/SOURCE dist/SHA256SUMS
