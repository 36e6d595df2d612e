# A tag for each word, from CoNLL-U, CoNLL columns, or lists of tokens and tags. Give your own CORPUS.
task: tag
corpus: {path: data/raw/tagged}
