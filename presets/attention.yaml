# A translator with attention against the textbook's, whose encoder gives only a first state.
task: translate
corpus: {path: data/raw/pairs}
models:
  attention: {cell: lstm}
  textbook: {cell: lstm, attention: false}
