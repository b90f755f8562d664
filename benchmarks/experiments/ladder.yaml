# From SAS as published to sas_plus, one change at a time. Give it tables or frozen matrices:
#   sas-openml run ladder --table FILE --target COLUMN
#   sas-openml run ladder --matrix FOLDER
n_seeds: 3
selectors:
  - sas
  # Its neighbours choose the lowest mean cost, and not the learner that is most often best.
  - {name: sas, label: sas by mean cost, params: {vote: mean_cost}}
  # A soft vote that held-out rows calibrate, in an embedding of random weights.
  - {name: sas_plus, label: sas_plus untrained, params: {steps: 0}}
  # The same encoders, trained through that vote.
  - sas_plus
