"""The model of an instance whose item may have changing means or late feedback."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from regretlab.catalogue.changing import OPTIONS, mixed, with_options
from regretlab.catalogue.entries import Instance
from regretlab.catalogue.stochastic_instances import Stochastic
from regretlab.errors import RegretlabError


def model_for(
    model: type[Instance], given: Mapping[str, Any], place: str, folder: Path
) -> type[Instance]:
    names = [name for name in OPTIONS if given.get(name) is not None]
    names = [name for name in names if name not in model.model_fields]
    if not names:
        return model
    if not issubclass(model, Stochastic):
        raise RegretlabError(
            f"{place}.{names[0]}: it is an option of stochastic arms, such as bernoulli, and not "
            f"of {model.kind}; remove it"
        )
    ways = [name for name in ("segments", "drift", "schedule") if name in names]
    if len(ways) > 1:
        raise RegretlabError(f"{place}: {' and '.join(ways)} each change the means; keep only one")
    if "breaks" in names and ways != ["segments"]:
        raise RegretlabError(f"{place}.breaks: it goes with segments; give those, or remove it")
    if ways and model.kind == "empirical":
        raise RegretlabError(
            f"{place}.{ways[0]}: the means of empirical arms are those of their samples, so they "
            "cannot change; remove it, or use another kind"
        )
    if "schedule" not in names:
        return with_options(model, names)
    schedule = given["schedule"]
    if isinstance(schedule, list | tuple) and schedule and is_function(schedule[0]):
        raise RegretlabError(f"{place}.schedule: functions are not swept; give each an instance")
    if not is_function(schedule):
        from regretlab.catalogue.means_table import Tabled

        return mixed(Tabled, model)
    from regretlab.plugins.schedule import schedule_model

    try:
        return schedule_model(schedule, folder, model)
    except RegretlabError as error:
        raise RegretlabError(f"{place}.schedule: {error}") from None


def is_function(schedule: Any) -> bool:
    """Whether it is a function or "FILE.py:NAME". Anything else is a table."""
    if isinstance(schedule, str):
        return ".py:" in schedule or schedule.endswith(".py")
    return callable(schedule)
