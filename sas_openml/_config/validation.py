"""Turn pydantic's findings into a message for the user."""

from collections.abc import Sequence

from pydantic import BaseModel, ValidationError

from sas_openml._core.errors import did_you_mean


def explain(error: ValidationError, models: Sequence[type[BaseModel]]) -> str:
    """Word the first finding. `models` are the outermost model, then those nested in it."""
    findings = error.errors()
    # A misspelt key also makes the right one go missing; the misspelling is the cause.
    finding = next((f for f in findings if f["type"] == "extra_forbidden"), findings[0])
    path = finding["loc"]
    where = "".join(f"[{step}]" if isinstance(step, int) else f".{step}" for step in path)[1:]
    if finding["type"] == "extra_forbidden":
        owners = models[:1] if len(path) == 1 else models[1:]
        keys = [key for model in owners for key in model.model_fields]
        return f"unknown key {where!r}. {did_you_mean(path[-1], keys)}"
    if finding["type"] == "value_error":
        reason = str(finding["ctx"]["error"])
        return f"{where}: {reason}" if where else reason
    if finding["type"] == "missing":
        return f"the key {where!r} is missing."
    return f"{where}: {finding['msg']}, but it is {str(finding['input'])[:80]!r}."
