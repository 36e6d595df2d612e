# The map of the project. Each stage is a script of the same name in stages/.
vars:
  # With exec, a stage is DVC's own child, so it can tell when DVC has been killed.
  - python: PYTHONPATH=src exec python

stages:
  # Digests stand for the corpus and for each stage's code. So the corpus may be git-ignored or
  # outside the project, and an edit or an upgrade reruns only the stages that it can affect.
  check:
    cmd: ${python} stages/check.py
    always_changed: true
    outs:
      - data/code
      - data/corpus.sha256: {cache: false}

  example:
    cmd: ${python} stages/example.py
    params: [corpus.path]
    deps: [stages/example.py, data/code/example]
    outs:
      # DVC must never delete what someone has put in this folder, or typed into this file.
      - data/example/sotu.txt: {cache: false, persist: true}

  normalize:
    cmd: ${python} stages/normalize.py
    params: [corpus, normalize]
    deps: [stages/normalize.py, data/code/normalize, data/corpus.sha256, data/example/sotu.txt]
    outs: [data/normalized]

  vocab:
    cmd: ${python} stages/vocab.py
    params: [vocab]
    deps: [stages/vocab.py, data/code/vocab, data/normalized]
    outs:
      - data/tokens
      - metrics/test.sketch: {cache: false}

  ngram:
    cmd: ${python} stages/ngram.py
    params: [ngram]
    deps: [stages/ngram.py, data/code/ngram, data/normalized, data/tokens]
    outs: [data/models/ngram, data/evaluation/ngram, data/training/ngram.json]
    metrics:
      - metrics/ngram.json: {cache: false}

  train:
    foreach: ${models}
    do:
      cmd: ${python} stages/train.py ${key}
      params: [seed, model, train, 'models.${key}']
      deps:
        - stages/train.py
        - data/code/train
        # All of the token store but the test split.
        - data/tokens/train.parquet
        - data/tokens/valid.parquet
        - data/tokens/vocab.parquet
        - data/tokens/spelling.parquet
        - data/tokens/rules.json
      outs: ['data/models/${key}', 'data/training/${key}.json']

  evaluate:
    foreach: ${models}
    do:
      cmd: ${python} stages/evaluate.py ${key}
      deps: [stages/evaluate.py, data/code/evaluate, 'data/models/${key}', data/normalized]
      outs: ['data/evaluation/${key}']
      metrics:
        - metrics/${key}.json: {cache: false}

  generate:
    foreach: ${models}
    do:
      cmd: ${python} stages/generate.py ${key}
      params: [seed, generate]
      deps: [stages/generate.py, data/code/generate, 'data/models/${key}', data/tokens/valid.parquet]
      outs: ['data/samples/${key}']

  analyze:
    foreach: ${models}
    do:
      cmd: ${python} stages/analyze.py ${key}
      params: [seed, analysis]
      deps:
        - stages/analyze.py
        - data/code/analyze
        - data/models/${key}
        - data/models/ngram
        - data/evaluation/${key}
        - data/evaluation/ngram
        - data/tokens
      outs: ['data/analysis/${key}.json', 'data/mixtures/${key}']

  report:
    cmd: ${python} stages/report.py
    params: [corpus.path, models, ngram]
    deps:
      - stages/report.py
      - data/code/report
      - data/normalized
      - data/tokens
      - data/training
      - data/evaluation
      - data/samples
      - data/analysis
    outs:
      - data/report
      - metrics/comparison.md: {cache: false}
      - metrics/curves.csv: {cache: false}
      - metrics/curves.png: {cache: false}
      - metrics/overview.png: {cache: false}

  # DVC cannot see git refs, a deleted MLflow store or a new server, so this stage always looks.
  track:
    cmd: ${python} stages/track.py
    always_changed: true
    deps: [data/report]

plots:
  - metrics/curves.csv:
      template: .dvc/plots/curves.json
      x: epoch
      y: perplexity
      title: Learning curves
