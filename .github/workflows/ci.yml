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
    env:
      # Two environments with CUDA's libraries would not fit the 14 GB that a runner guarantees.
      UV_TORCH_BACKEND: cpu
    steps:
      - uses: actions/checkout@v5
        with:
          fetch-depth: 0 # the base branch too
          persist-credentials: false
      - uses: actions/setup-python@v6
        with:
          python-version-file: .python-version
          cache: pip
          cache-dependency-path: requirements.lock
      - name: Install uv, which fetches that build of torch
        run: pip install uv==0.14.1
      - name: Lint, test, reproduce, and check against the base branch
        env:
          BASE: ${{ github.base_ref && format('origin/{0}', github.base_ref) || 'HEAD' }}
        run: bash .ci/run
