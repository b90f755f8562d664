"""`sas`, as published: performance space, pairs, network and vote."""
