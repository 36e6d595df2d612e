# The preset ptb with a larger model, trained for longer.
corpus: {path: data/raw/ptb}
normalize:
  stream: true
  strip_html: false
  placeholders: false
  lowercase: false
  split_hyphens: false
  strip_punctuation: false
vocab: {min_count: 1}
model: {embedding: 352, units: 448, dropout: 0.4}
train: {epochs: 40, seq_len: 40, batch_tokens: 2560, learning_rate: 0.005, weight_decay: 0.33}
generate: {prompts: ["the company said", "he was expected"]}
analysis: {adapt: true}
models:
  lstm: {cell: lstm}
