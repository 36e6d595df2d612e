"""Fitting a model: the loop, and the parts it calls by name."""
