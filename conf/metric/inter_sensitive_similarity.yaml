inter_sensitive_similarity:
  _target_: rai_tracker.metrics.similarity.InterSensitiveSimilarity
