# ASlib's runtime scenarios by its own rules. `benchmarks/aslib.py` tabulates the run.
#   sas-openml run benchmarks/published/aslib.yaml --aslib FOLDER --out runs/aslib
feature_costs: true
n_seeds: 5
control: null
selectors:
  - sas_plus
  - {name: sas_plus, label: sas_plus unscheduled, presolve: false}
  - sas_fast
  - {name: sas_fast, label: sas_fast unscheduled, presolve: false}
  - rf_regression
  - {name: rf_regression, label: rf_regression scheduled, presolve: true}
  - {name: "asf:PairwiseClassifier", label: asf}
  - {name: "asf:PairwiseClassifier", label: asf scheduled, presolve: true}
