"""Python indices -> Selection: `index` reads the arguments, and `select` resolves them against a shape."""
