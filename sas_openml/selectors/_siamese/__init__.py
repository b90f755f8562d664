"""`sas`: read `selector.py` first, which calls the other files step by step."""
