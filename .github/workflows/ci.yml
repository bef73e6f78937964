name: CI

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  ci:
    runs-on: ubuntu-24.04
    timeout-minutes: 180
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: "3.11"
          cache: pip
          cache-dependency-path: requirements.lock
      - run: .ci/run
      - run: make check
      - name: Upload the figure diff
        if: failure()
        uses: actions/upload-artifact@v4
        with:
          name: figure-diff
          path: figures/diff.html
          if-no-files-found: ignore
