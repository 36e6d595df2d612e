"""Writing a text a token at a time, for a language model and a translator alike."""
