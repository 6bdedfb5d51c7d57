# @package _global_
# The standard scoring, with the measures that the thesis surveys but does not weigh.
defaults:
  - standard
  - _self_

scoring:
  name: extended
  weights:
    group_fairness: {demographic_parity: 1, disparate_impact: 1}
    individual_fairness: {fairness_through_awareness: 1}
    privacy: {k_anonymity: 1, l_diversity: 1, t_closeness: 1}
    security: {dunn: 1}
