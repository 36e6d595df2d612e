# A text for each text, from two columns or parallel files. Give your own CORPUS, COLUMN and TARGET.
task: translate
corpus: {path: data/raw/pairs}
models:
  lstm: {cell: lstm}
