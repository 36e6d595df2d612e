# The three ways to turn a classifier's outputs for each word into one vector for the text.
task: classify
models:
  last: {cell: lstm, pooling: last}
  mean: {cell: lstm, pooling: mean}
  max: {cell: lstm, pooling: max}
