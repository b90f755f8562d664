from sas_openml._config.entry import PORTFOLIOS as PORTFOLIOS
