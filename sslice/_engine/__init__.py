"""Plans a Job for a pair of views, and runs it."""
