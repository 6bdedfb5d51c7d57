# @package _global_
# The standard scoring, measured after long tails, typos and repeated columns are mended.
defaults:
  - standard
  - _self_

scoring:
  name: robust
  encoding: robust
