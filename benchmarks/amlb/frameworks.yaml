# `params` are the arguments of sas_openml.SelectorRegressor.
# AMLB cannot load a definition that has `extends`, so each is written out.
SelectorRegressor:
  module: extensions.SelectorRegressor
  version: local
  description: A portfolio of nine regressors, of which sas_plus chooses one for each row.
  params:
    selector: sas_plus

SelectorRegressor_single_best:
  module: extensions.SelectorRegressor
  version: local
  description: The best of the same nine regressors, for all rows.
  params:
    selector: single_best
