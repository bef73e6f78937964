name: CI

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  figures:
    runs-on: ubuntu-24.04
    timeout-minutes: 180
    steps:
      - uses: actions/checkout@v5
      - uses: actions/setup-python@v6
        with:
          python-version-file: .python-version
          cache: pip
          cache-dependency-path: requirements.lock
      - run: .ci/run
      - run: make check
      - name: Upload the figure diff
        if: failure()
        uses: actions/upload-artifact@v5
        with:
          name: figure-diff
          path: figures/diff.html
          if-no-files-found: ignore

  macos: # not yet run
    runs-on: macos-15
    continue-on-error: true
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v5
      - uses: actions/setup-python@v6
        with:
          python-version-file: .python-version
      - run: make test
