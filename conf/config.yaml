# Every setting with its default. Override any on the command line, as in limits.min_cluster_share=0.05.
# Each file in algorithm/ and metric/ is loaded as algorithm.NAME or metric.NAME.
defaults:
  - scoring: standard
  - objective: rai
  - sampler: tpe
  - _self_

name: null
seed: 0

data:
  file: null  # Without one: scikit-learn's diabetes table, auditing sex.
  sensitive: []
  features: []
  drop: []
  categorical: []
  id: []
  outcome: []
  bands: {}  # Your own cuts for a sensitive number, as in {age: [30, 50, 65]}.
  # null: work it out from the file.
  encoding: null
  separator: null
  decimal: null
  date_order: null
  sheet: null
  max_rows: 20000000
  max_columns: 10000
  max_unpacked_mb: 4000

algorithms: null  # Asked for by name, so one that cannot run on the table is an error. null: search.algorithms.
params: {}  # Pinned estimator parameters: {n_init: 3} for all that have it, or {kmeans: {n_init: 3}}.

# Without these, a search wins by splitting off an outlier.
limits:
  min_clusters: 2
  max_clusters: 20
  min_cluster_rows: 5
  min_cluster_share: 0.02  # Of all rows.
  max_cluster_share: 0.9  # Of the rows that are not noise.
  max_noise_share: 0.2
  at_least: {}  # Floors on any score or aspect, as in {balance: 0.8}.

search:
  # One that cannot run on the table is skipped with a note.
  algorithms: [kmeans, kmedoids, agglomerative, gaussian_mixture, dbscan, hdbscan, fair_kmeans]
  trials: 60
  time_limit: null  # Seconds for the trials. Finalists are measured after it.
  opening_trials: 2  # Random trials for each algorithm before the sampler chooses among them.
  coverage_every: 3  # Every third trial goes to a cluster count that has none yet; 0 turns that off.
  finalists: 5
  finalist_seeds: 5
  fair_impact: 0.8  # The disparate impact that a fair alternative must reach.

execution:
  workers: null  # null: the available cores, or as many as memory allows.
  trial_timeout: null
  memory_gb: null  # For all workers together. null: what is available.
  scheduler: null
  storage: null

evaluate:
  labels: null
  model: null
  repeats: 5  # Fresh metric seeds for a tracked evaluation, by which compare tells a difference from noise.

tracking:
  store: rai-runs
  experiment: null  # null: the file's stem.
  uri: null  # null: MLFLOW_TRACKING_URI, or else the store's mlflow.db.

output:
  as_json: false
  labels: null
  file: null
  rows: 30  # Of a printed table; JSON holds all.

gate:
  at_least: {}
  baseline: null
  tolerance: 0.01
  watch: [rai]  # The scores that may not fall below the baseline's.

predict:
  ignore_groups: false
  training_file: null  # For refitting a trial whose table has moved, or was a DataFrame.

registry:
  alias: null

ui:
  port: 5000
