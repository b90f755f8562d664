"""`sas_plus` and `sas_fast`: Siamese encoders that are trained through their own vote.

Read `selector.py` first. Its fit goes through the other files in this order:

1. `inputs.py` turns features into the encoders' inputs.
2. `outcomes.py` says how the algorithms did on each training row, which is the row's profile.
3. `vote_training.py` trains each `encoder.py` until a row's neighbours foretell its profile.
4. `calibration.py` settles on held-out rows how wide the vote is.

`voters.py` holds the vote itself, for those held-out rows and for new ones.
"""
