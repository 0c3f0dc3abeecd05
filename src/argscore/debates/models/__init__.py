"""The debate models, a file each."""
