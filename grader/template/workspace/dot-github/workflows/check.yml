# Checks your answers on every push. Keep the repository private: it holds your answers.
name: gradkit

on:
  push:
  workflow_dispatch:

permissions:
  contents: read

jobs:
  check:
    runs-on: ubuntu-latest
    timeout-minutes: 20
    steps:
      - uses: actions/checkout@v5
      - uses: actions/setup-python@v6
        with:
          python-version: "3.12"
      - name: Install gradkit, without JupyterLab
        env:
          GRADKIT_SOURCE: ${{ vars.GRADKIT_SOURCE }}
        run: sh .ci/install.sh
      - name: Check the answers
        run: python -m grader ci --out gradkit-report
      - uses: actions/upload-artifact@v6
        if: ${{ !cancelled() }}
        with:
          name: gradkit-report
          path: gradkit-report
