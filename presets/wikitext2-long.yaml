# The preset wikitext2 with a larger model, trained for longer.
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
model: {embedding: 288, units: 384, dropout: 0.23}
train: {epochs: 12, seq_len: 32, batch_tokens: 2048, learning_rate: 0.005, weight_decay: 0.24}
generate: {prompts: ["The film was", "In 1945 ,"]}
analysis: {adapt: true}
models:
  lstm: {cell: lstm}
