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
model: {embedding: 288, units: 384, dropout: 0.34}
train: {epochs: 26, seq_len: 32, batch_tokens: 2048, learning_rate: 0.005, weight_decay: 0.36}
generate: {prompts: ["the company said", "he was expected"]}
analysis: {adapt: true}
models:
  lstm: {cell: lstm}
