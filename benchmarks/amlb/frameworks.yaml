# `params` are the arguments of sas_openml.SelectorRegressor, or of SelectorClassifier for classes.
# AMLB cannot load a definition that has `extends`, so each is written out.
SelectorRegressor:
  module: extensions.SelectorRegressor
  version: local
  description: Seven learners, blended by stacking.
  params:
    selector: stacking

SelectorRegressor_single_best:
  module: extensions.SelectorRegressor
  version: local
  description: The best of the same seven learners, for all rows.
  params:
    selector: single_best
