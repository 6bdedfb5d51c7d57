"""From a file or frame to a Dataset: table, column roles, encoded points and groups."""
