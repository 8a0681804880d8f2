"""What the process lends us: memory, threads and the limits on both."""
