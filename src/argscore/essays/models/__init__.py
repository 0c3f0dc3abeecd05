"""The essay models, a file each."""
