name: Release
on:
  push:
    tags: ["v*"]
permissions:
  contents: read
jobs:
  build:
    strategy:
      matrix:
        include:
        - {os: ubuntu-22.04, target: x86_64-unknown-linux-gnu}
        - {os: ubuntu-22.04-arm, target: aarch64-unknown-linux-gnu}
        - {os: macos-latest, target: aarch64-apple-darwin}
        - {os: macos-latest, target: x86_64-apple-darwin}
    runs-on: ${{ matrix.os }}
    env:
      TARGET: ${{ matrix.target }}
    steps:
    - uses: actions/checkout@v5
    - run: |
        rustup target add "$TARGET"
        cargo build --release --locked --target "$TARGET"
        tar -czf "beget-$TARGET.tar.gz" LICENSE -C "target/$TARGET/release" beget
    - uses: actions/upload-artifact@v4
      with:
        name: ${{ matrix.target }}
        path: beget-*.tar.gz
  release:
    needs: build
    runs-on: ubuntu-latest
    permissions:
      contents: write
    steps:
    - uses: actions/download-artifact@v5
      with:
        merge-multiple: true
    - env:
        GH_TOKEN: ${{ github.token }}
      run: |
        sha256sum beget-*.tar.gz >SHA256SUMS
        gh release create "$GITHUB_REF_NAME" --repo "$GITHUB_REPOSITORY" --generate-notes beget-*.tar.gz SHA256SUMS
