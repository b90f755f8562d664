"""`sas`: read `sas.py` first, which calls the other files step by step."""
