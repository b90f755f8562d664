from sas_openml._config.experiment import explain as explain
