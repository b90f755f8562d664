"""`sas_fast`: a small encoder and its personas, which learn from `sas_plus`."""
