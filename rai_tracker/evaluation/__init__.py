"""From a clustering to its record: scores, aspects, limits and findings."""
