"""From normalised texts to arrays of word ids, and from those to batches."""
