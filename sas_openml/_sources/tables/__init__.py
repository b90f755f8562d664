"""Read users' tables.

    a file ──► RawTable ──► Roles ──► typed features ──► Dataset

`datasets.py` takes these steps, and is the place to start. `opening.py` and `formats/` give the
cells, `roles.py` takes out the target and the group, and `columns.py` gives each other column one
of the kinds in `column_kinds.py`. `featurizer.py` reads a model's new rows as its training rows
were read.
"""
