name: CI

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  pipeline:
    runs-on: ubuntu-latest
    timeout-minutes: 45
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: actions/setup-python@v6
        with:
          python-version: "3.11"
          cache: pip
          cache-dependency-path: requirements.lock
      - name: Lint, test and reproduce
        run: bash .ci/run
      - name: Summarise the metrics
        if: ${{ !cancelled() && hashFiles('.venv/.installed') != '' }}
        run: |
          {
            echo "## Metrics: committed, and as reproduced here"
            .venv/bin/dvc metrics diff --all --md
          } >> "$GITHUB_STEP_SUMMARY"
