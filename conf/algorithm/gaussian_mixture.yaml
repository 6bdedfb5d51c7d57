gaussian_mixture:
  family: distribution
  estimator: {_target_: sklearn.mixture.GaussianMixture, n_components: 4, covariance_type: full}
  count: n_components
  # Each step of a wide fit is costly, and a trial repeats the fit thirteen times.
  max_rows: 2000
  rule: mixture
  space:
    # `full` can be pinned, but is not searched: on a wide table it costs several times any other trial.
    covariance_type: {choices: [tied, diag, spherical]}
    # A floor under each variance. Without one, components collapse onto the values of 0/1 columns.
    reg_covar: {choices: [0.001, 0.01, 0.1]}
