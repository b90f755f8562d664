"""Read logs of what algorithms scored or cost.

An *instance* is what the algorithms are run on, such as a prompt. A *call* is one run of one
algorithm on one instance. A column's *role* is what it holds: the algorithm, the score, and so on.

    a file ──► Calls ──► CostTable ──► Dataset ──► Matrix

`reading.py` takes these steps in order, and is the place to start. Wherever a log can be read in
two ways that could name different winners, a step stops and gives the flag for each.
"""
