# ASlib's runtime scenarios by its own rules. `benchmarks/aslib.py` tabulates the run.
#   sas-openml run benchmarks/published/aslib.yaml --aslib FOLDER --out runs/aslib
n_seeds: 5
control: null
selectors:
  - sas_plus
  - {name: sas_plus, label: sas_plus unscheduled, presolve: false}
  - kernel_ridge
  - {name: "asf:PairwiseClassifier", label: asf}
  - {name: "asf:PairwiseClassifier", label: asf scheduled, presolve: true}
