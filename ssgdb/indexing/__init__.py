"""Finding files, working out what is stale, and running it here or on workers."""
