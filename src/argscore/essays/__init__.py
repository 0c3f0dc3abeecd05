"""Rating the elements of an essay."""
