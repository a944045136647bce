# Grades all that is in submissions/. This repository holds the answer key: keep it private.
name: grade

on:
  push:
  workflow_dispatch:

permissions:
  contents: read

jobs:
  grade:
    runs-on: ubuntu-latest
    timeout-minutes: 120
    steps:
      - uses: actions/checkout@v5
        with:
          submodules: true
          token: ${{ secrets.SUBMISSIONS_TOKEN || github.token }}
          persist-credentials: false
      - uses: actions/setup-python@v6
        with:
          python-version: "3.12"
      - name: Install the sandbox
        run: |
          sudo apt-get update -qq
          sudo apt-get install -y -qq bubblewrap
          # Ubuntu restricts the namespaces that bubblewrap needs. This machine lasts for one job.
          sudo sysctl -w kernel.apparmor_restrict_unprivileged_userns=0
      - name: Install gradkit, without JupyterLab
        run: AUTOGRADER_ROOT="$RUNNER_TEMP" bash setup.sh
      - name: Grade
        run: >-
          "$RUNNER_TEMP/venv/bin/gradkit" grade submissions --out graded
          --course . --assignment "$(ls keys)" --sandbox require
      - uses: actions/upload-artifact@v6
        with:
          name: graded
          path: |
            graded
            marking
