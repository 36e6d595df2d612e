# A larger model, for a GPU and a corpus of some millions of words. A starting point: it is untuned.
model: {embedding: 512, units: 1024, layers: 2, dropout: 0.3}
train: {epochs: 20, seq_len: 64, batch_tokens: 8192, learning_rate: 0.002, weight_decay: 0.3, device: cuda}
models:
  rnn: {cell: rnn, learning_rate: 0.0007}
  gru: {cell: gru}
  lstm: {cell: lstm}
