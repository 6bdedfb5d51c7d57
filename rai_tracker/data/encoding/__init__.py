"""From values to points and groups."""
