seed: 0                         # the same params on the same machine give the same bytes

task: language                  # language, classify, tag or translate; see presets/

corpus:
  path: data/example            # a file or folder; keep yours in data/raw/
  format: auto                  # overrules the ending: text, table, json, ...
  column: null                  # a name, a number from 1, or a path: messages.text
  condition: null               # a column of labels, to write in the manner of each
  header: true                  # false for a table with no row of column names
  encoding: utf-8               # such as cp1252 or utf-16
  unit: auto                    # one text of a plain-text file: auto, line, paragraph or file
  stanzas: false                # verse: a text is a stanza, with its line breaks
  pattern: null                 # a regular expression whose (group) is the text
  sentences: false              # split each text into sentences

normalize:
  tokenizer: whitespace         # whitespace, nltk, subwords or characters
  stream: false                 # carry the model's state from one text to the next
  strip_html: true              # remove known HTML tags and decode entities
  compose: true                 # Unicode normal form NFC
  placeholders: true            # <email>, <url> and <number> stand for private details
  lowercase: true               # lower case
  split_hyphens: true           # hyphens and dashes become spaces
  strip_punctuation: true       # keep only words and numbers; `delete` also fuses them
  collapse_spaces: true         # a run of white space becomes one space; `lines` keeps line breaks
  drop_empty: true              # drop texts with nothing left

vocab:
  max_word: 50000               # most words, or subwords, counting 4 special tokens
  min_count: 2                  # rarer words become <unk>; subwords have none

model:
  embedding: auto               # width of a word's vector; auto suits the corpus
  units: auto                   # width of each recurrent layer
  layers: 1                     # recurrent layers
  connection: plain             # between layers: plain, residual, highway or dense
  tied: true                    # the output layer shares the embedding's weights
  dropout: auto                 # more epochs need more of it

train:
  effort: 1.0                   # 10 gives a better model in 10 times as long
  epochs: auto                  # passes over the training split
  seq_len: auto                 # most steps that a gradient flows back
  batch_tokens: auto            # most words a step; a small corpus gets fewer
  learning_rate: auto           # the peak rate
  weight_decay: auto            # more epochs need more of it
  clip: 1.0                     # largest gradient norm
  softmax: sampled              # sampled or full; evaluation always uses full
  patience: null                # stop after this many epochs with no better validation
  max_minutes: null             # a time budget; such runs do not repeat
  start_from: null              # a model's folder, to train further
  device: auto                  # auto, cpu or cuda
  mixed_precision: true         # 16-bit products where the hardware has them
  processes: 1                  # GPUs (or CPU processes) that share each step

generate:
  samples: 2                    # sampled continuations of each, beside the greedy one
  max_words: 40                 # longest continuation
  temperature: 0.8              # lower is safer, higher is wilder; 0 is greedy
  top_k: 0                      # sample from only this many likeliest words; 0 is all
  top_p: 1.0                    # sample from the likeliest words that add up to this
  beams: 0                      # the width of a beam search; 0 is none
  no_repeat: 0                  # never repeat a run of this many words; 0 is off
  allow_unknown: false          # let the model write <unk>
  allow_placeholders: false     # let it write <email>, <url> and <number>
  banned: []                    # words and phrases never to write
  prompts: auto                 # openings to continue; auto takes the corpus's

ngram:
  order: 5                      # of the Kneser-Ney baseline
  max_tokens: 8000000           # a larger corpus is sampled, to bound memory

analysis:
  targets: 1000                 # validation words on which memory is measured
  continuations: 200            # validation texts continued, for BLEU
  cache_words: 2000             # recent words in a stream's neural cache
  adapt: false                  # also fit and measure `--adapt`, which is slow

models:                         # an entry may override the seed and any value of model or train
  rnn: {cell: rnn}
  gru: {cell: gru}
  lstm: {cell: lstm}
