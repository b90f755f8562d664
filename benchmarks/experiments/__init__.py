"""The experiments that `sas-openml run NAME` knows."""
