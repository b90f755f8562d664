from sas_openml._config.fingerprint import value_hash as value_hash
