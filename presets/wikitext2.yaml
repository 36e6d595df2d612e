# WikiText-2 as published results have it: untouched, one stream, and an end token for a blank line.
corpus: {path: data/raw/wikitext-2}
normalize:
  stream: true
  strip_html: false
  compose: false
  placeholders: false
  lowercase: false
  split_hyphens: false
  strip_punctuation: false
  drop_empty: false
vocab: {min_count: 1}
model: {embedding: 224, units: 240, dropout: 0.14}
train: {epochs: 6, seq_len: 24, batch_tokens: 1536, learning_rate: 0.006, weight_decay: 0.16}
generate: {prompts: ["The film was", "In 1945 ,"]}
analysis: {adapt: true}
models:
  lstm: {cell: lstm}
