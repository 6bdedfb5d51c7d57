name: min_aspect  # The weakest aspect, so that none is traded away.
