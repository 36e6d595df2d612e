# Penn Treebank as published results have it: Mikolov's files, untouched, read as one stream.
corpus: {path: data/raw/ptb}
normalize:
  stream: true
  strip_html: false
  placeholders: false
  lowercase: false
  split_hyphens: false
  strip_punctuation: false
vocab: {min_count: 1}
model: {embedding: 240, units: 272, dropout: 0.23}
train: {epochs: 13, seq_len: 24, batch_tokens: 1536, learning_rate: 0.006, weight_decay: 0.26}
generate: {prompts: ["the company said", "he was expected"]}
analysis: {adapt: true}
models:
  lstm: {cell: lstm}
