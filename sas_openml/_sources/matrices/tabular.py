from sas_openml._sources.matrices.costs import load_costs
from sas_openml._sources.matrices.predictions import load_predictions

__all__ = ["load_costs", "load_predictions"]
