# The checks of byhand itself. A project from `byhand new` does not get this file.
name: Package

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  test:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v7
        with:
          fetch-depth: 0 # The tests render projects of earlier releases.
      - uses: mamba-org/setup-micromamba@v3
      - run: make lint package
        env:
          CHROMIUM: /usr/bin/google-chrome

  submit:
    strategy:
      fail-fast: false
      matrix:
        os: [windows-latest, macos-latest]
    runs-on: ${{ matrix.os }}
    steps:
      - uses: actions/checkout@v7
      - uses: mamba-org/setup-micromamba@v3
        with:
          environment-file: environment.yml
          init-shell: bash
      - run: byhand submit
        shell: bash -el {0}
