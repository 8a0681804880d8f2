"""From the arguments of a call to the work of the engine."""
