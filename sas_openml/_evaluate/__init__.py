"""Score what methods chose. Only this package meets test labels."""

from sas_openml._evaluate.scoring import Verdict, constant_choice, judge, oracle_choices

__all__ = ["Verdict", "constant_choice", "judge", "oracle_choices"]
