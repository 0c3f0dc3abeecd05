"""What the commands and the public functions do. The task comes from a config or from a run."""
