name: CI

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  ci:
    name: ${{ matrix.target }}
    strategy:
      fail-fast: false
      matrix:
        target: [test, sanitize, lint]
    runs-on: ubuntu-24.04
    timeout-minutes: 180
    container:
      image: debian:12
      options: --init
    steps:
      - name: Install what a checkout needs
        run: apt-get update && apt-get install -y --no-install-recommends ca-certificates git make python3 zstd
      - uses: actions/checkout@v4
      - uses: actions/setup-node@v4
        with:
          node-version: 22
      - name: Keep compiled objects and lint verdicts
        uses: actions/cache@v4
        with:
          path: |
            ~/.cache/ccache
            ~/.cache/assay
          key: ${{ matrix.target }}-${{ github.sha }}
          restore-keys: ${{ matrix.target }}-
      - name: Run the checks
        run: |
          git config --global --add safe.directory "$GITHUB_WORKSPACE"
          .ci/run ${{ matrix.target }}
