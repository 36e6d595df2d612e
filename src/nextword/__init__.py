"""Word-level RNN, GRU and LSTM language models of your own text."""
