# A classifier that reads one way against one that reads both, with as many units in all.
task: classify
models:
  forward: {cell: lstm, bidirectional: false, units: 256}
  both: {cell: lstm, units: 128}
