"""`sas_plus`: trees find a row's voters, and networks correct what those say.

It has no Siamese loss and no embedding. Read `sas_plus.py` first. Its fit goes through the other
files in this order:

1. `network_inputs.py` turns features into the networks' inputs.
2. `outcomes.py` says what the networks learn about each training row. That is their *head*.
3. `head_training.py` trains them.
4. `voting.py` finds a row's voters with trees, and adds up their ballots.
5. `mixing.py` settles on held-out rows how much each kind of vote counts.
"""
