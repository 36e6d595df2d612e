# A label for each text. On the example corpus: the party of a State of the Union paragraph.
task: classify
