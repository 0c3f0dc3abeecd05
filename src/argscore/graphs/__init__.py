"""Signed argument graphs, sp-ranking, extensions and framework files. No text, no models."""
