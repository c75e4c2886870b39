# Reruns the chapters at each push, and publishes the site when you ask for that.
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
  nbval:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v7
      - uses: mamba-org/setup-micromamba@v3
      - run: make nbval
      # Only on request: the site may be coursework.
      - if: inputs.publish
        run: make report
      - if: inputs.publish
        uses: actions/upload-pages-artifact@v5
        with:
          path: _site

  publish:
    if: inputs.publish
    needs: nbval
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
