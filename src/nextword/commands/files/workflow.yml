name: nextword

on:
  push:
    branches: [main, master]
  pull_request: {}

permissions:
  contents: read

env:
  PYTHON_VERSION: "3.14"
  REQUIREMENTS: requirements.txt

defaults:
  run:
    shell: bash # named, so that a command fails even in a pipe
    working-directory: .

jobs:
  check:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v5
        with:
          fetch-depth: 0 # the base branch too
          persist-credentials: false
      - uses: actions/setup-python@v6
        with:
          python-version: ${{ env.PYTHON_VERSION }}
      - name: Install nextword, with the CPU build of torch
        env:
          UV_TORCH_BACKEND: cpu
        run: |
          pip install uv==0.14.1
          uv pip install --system --requirement "$REQUIREMENTS"
      - name: Get the corpus, and the outputs that were pushed
        # Give the remote's credentials to this step alone, from the repository's secrets:
        # env:
        #   AWS_ACCESS_KEY_ID: ${{ secrets.AWS_ACCESS_KEY_ID }}
        #   AWS_SECRET_ACCESS_KEY: ${{ secrets.AWS_SECRET_ACCESS_KEY }}
        run: |
          if [ -n "$(dvc remote list)" ]; then
            dvc pull --allow-missing || echo "::warning::dvc pull failed; see its message above."
          fi
          python stages/check.py || {
            echo "::error::The corpus is missing, or params.yaml is wrong; see the line above." \
              "Git holds no text: copy it to shared-corpus, set corpus.path, dvc add shared-corpus, dvc push."
            exit 1
          }
      - name: Reproduce the pipeline
        run: dvc repro
      - name: Check the models against the base branch
        env:
          BASE: ${{ github.base_ref && format('origin/{0}', github.base_ref) || github.event.before }}
        run: |
          # A first push has no commit before it, and a forced one may have lost it.
          if [ "$GITHUB_EVENT_NAME" = push ] && ! git cat-file -e "$BASE" 2>/dev/null; then
            BASE=HEAD
          fi
          nextword check --against "$BASE" | tee -a "$GITHUB_STEP_SUMMARY"
