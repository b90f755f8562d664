# `params` are the arguments of sas_openml.SelectorRegressor.
SelectorRegressor:
  module: extensions.SelectorRegressor
  version: local
  description: A portfolio of nine regressors, of which sas_plus chooses one for each row.
  params:
    selector: sas_plus

SelectorRegressor_single_best:
  extends: SelectorRegressor
  params:
    selector: single_best
