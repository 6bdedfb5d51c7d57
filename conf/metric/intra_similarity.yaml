intra_similarity:
  _target_: rai_tracker.metrics.similarity.IntraSimilarity
