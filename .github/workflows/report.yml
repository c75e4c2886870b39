name: Report

on:
  push:
    branches: [main]
  pull_request:
  workflow_dispatch:
    inputs:
      publish:
        description: Publish the site to GitHub Pages
        type: boolean
        default: false

permissions:
  contents: read

jobs:
  test:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v7
        with:
          fetch-depth: 0 # tests render projects of earlier releases
      - uses: mamba-org/setup-micromamba@v3
      - run: make test
        env:
          CHROMIUM: /usr/bin/google-chrome
      # Only on request: the site may be coursework.
      - if: inputs.publish
        run: make report
      - if: inputs.publish
        uses: actions/upload-pages-artifact@v5
        with:
          path: _site

  # Neither of the next two holds up publishing.
  lint:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v7
      - if: hashFiles('tests/checks.mk') != ''
        uses: mamba-org/setup-micromamba@v3
      - if: hashFiles('tests/checks.mk') != ''
        run: make lint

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

  publish:
    if: inputs.publish
    needs: test
    runs-on: ubuntu-latest
    permissions:
      pages: write
      id-token: write
    environment:
      name: github-pages
      url: ${{ steps.pages.outputs.page_url }}
    steps:
      - id: pages
        uses: actions/deploy-pages@v5
