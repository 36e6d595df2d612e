# Text as people write it: capitals, punctuation, the line breaks of verse, and no unknown word.
corpus: {stanzas: true}
normalize:
  tokenizer: subwords
  lowercase: false
  split_hyphens: false
  strip_punctuation: false
  collapse_spaces: lines
vocab: {max_word: 8000}
generate: {max_words: 60}
