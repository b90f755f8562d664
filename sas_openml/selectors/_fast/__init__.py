"""`sas_fast`: lessons from `sas_plus`, and the encoder and personas that learn from them."""
