# One language model that writes in the manner of each label. On the example corpus: each president.
corpus: {condition: president}
