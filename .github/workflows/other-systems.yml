name: Quick tests on Windows and macOS

on:
  push:
    branches: [main]
  pull_request:
  workflow_dispatch:

permissions:
  contents: read

jobs:
  test:
    strategy:
      fail-fast: false
      matrix:
        os: [windows-latest, macos-latest]
    runs-on: ${{ matrix.os }}
    timeout-minutes: 30
    steps:
      - uses: actions/checkout@v7
      - uses: actions/setup-python@v6
        with:
          python-version: "3.13"
      - run: python -m pip install --editable ".[desktop,pandas]" pytest pytest-xdist hypothesis
      - run: >-
          python -m pytest --numprocesses=auto --dist=loadfile -m "not slow" tests
          --ignore=tests/test_docs.py --ignore=tests/test_manual.py
