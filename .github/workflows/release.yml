name: Release

on:
  push:
    tags: ["v*"]
  workflow_dispatch:

permissions:
  contents: read

defaults:
  run:
    shell: bash

jobs:
  build:
    name: ${{ matrix.target }}
    runs-on: ${{ matrix.system }}
    strategy:
      fail-fast: false
      matrix:
        include:
          - { system: ubuntu-24.04, target: x86_64-unknown-linux-gnu }
          - { system: ubuntu-24.04-arm, target: aarch64-unknown-linux-gnu }
          - { system: windows-2025, target: x86_64-pc-windows-gnu }
          - { system: macos-15, target: aarch64-apple-darwin }
          - { system: macos-15-intel, target: x86_64-apple-darwin }
    env:
      TARGET: ${{ matrix.target }}
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: actions/setup-python@v6
        with:
          python-version: "3.13"
      - name: Install Rust
        run: |
          rustup toolchain install --profile minimal --no-self-update "1.95-$TARGET"
          rustup default "1.95-$TARGET"
      - name: Test
        run: cargo test --locked
      - name: Make the downloads
        run: release/build "$TARGET"
      - name: Run the tour from the wheel
        run: |
          python -m pip install --no-index --find-links dist mls
          mls examples/tour.mls
      - uses: actions/upload-artifact@v4
        with:
          name: ${{ matrix.target }}
          path: dist/mls-*

  draft:
    if: github.ref_type == 'tag'
    needs: build
    runs-on: ubuntu-24.04
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@v5
        with:
          merge-multiple: true
      - name: Draft the release
        env:
          GH_TOKEN: ${{ github.token }}
          GH_REPO: ${{ github.repository }}
        run: |
          sha256sum mls-* >SHA256SUMS
          gh release create "$GITHUB_REF_NAME" --draft --verify-tag --title "mls ${GITHUB_REF_NAME#v}" mls-* SHA256SUMS
