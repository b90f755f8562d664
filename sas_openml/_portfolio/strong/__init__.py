"""The learners of the `strong` portfolio, each of which imports its library only when it fits.

`base` has what all of them share, and `scaling` the scales on which they see rows. The learners are
in `lightgbm_trees`, `catboost_trees`, `tabular_network`, `extra_trees`, `neighbours`,
`gaussian_process` and `splines`, and the other modules hold their parts.

The constants here were tuned on training rows of the development tables, and of a few small ones,
among them energy_efficiency and cars. The comment beside one says what it is for. The published
matrices rest on these exact values, and on the order in which random numbers are drawn.
"""
