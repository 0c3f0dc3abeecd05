"""Predicting the winner of a debate."""
