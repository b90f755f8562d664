# From SAS as published to sas_plus, step by step. Give it tables or frozen matrices:
#   sas-openml run ladder --table FILE --target COLUMN
#   sas-openml run ladder --matrix FOLDER
n_seeds: 3
selectors:
  - sas
  # Its neighbours choose the lowest mean cost, and not the learner that is most often best.
  - {name: sas, label: sas by mean cost, params: {vote: mean_cost}}
  # Nearer neighbours count more, in an embedding of random weights.
  - name: sas
    label: soft vote untrained
    params: {vote: mean_cost, weighting: soft, loss: vote, steps: 0}
  # The same network, trained through that vote.
  - name: sas
    label: soft vote trained
    params: {vote: mean_cost, weighting: soft, loss: vote}
  # Trees find the neighbours, and networks correct their costs. It has no Siamese loss.
  - sas_plus
