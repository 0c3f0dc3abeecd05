"""The parts of the whole-essay transformer."""
