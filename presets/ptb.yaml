# Penn Treebank as published results have it: Mikolov's files, untouched, read as one stream.
corpus: {path: data/raw/ptb}
normalize:
  stream: true
  strip_html: false
  lowercase: false
  split_hyphens: false
  strip_punctuation: false
vocab: {min_count: 1}
model: {embedding: 192, dropout: 0.2}
train: {epochs: 12, batch_tokens: 2048, weight_decay: 0.2}
generate: {prompts: ["the company said", "he was expected"]}
models:
  lstm: {cell: lstm}
