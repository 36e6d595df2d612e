"""Showing and recording results."""
