"""`sas_plus`: inputs, outcomes, training and voting."""
