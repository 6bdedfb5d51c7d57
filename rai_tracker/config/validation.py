"""Checking a composed config, in words that name the key and the fix."""

from typing import Any

from pydantic import ValidationError

from rai_tracker.config.schema import Settings
from rai_tracker.errors import ConfigError, secret_variable_in, suggestion, without_secrets
from rai_tracker.evaluation.aspects import check_weights


def validated(config: dict[str, Any], known_keys: list[str]) -> Settings:
    try:
        settings = Settings.model_validate(config)
    except ValidationError as error:
        raise ConfigError(explained(error, known_keys)) from None
    check_weights(settings.scoring.weights, settings.metric)
    for key, setting in settings.named_scores().items():
        if key not in settings.scores:
            options = (
                settings.scores if setting.startswith("limits") else ["weakest_weighted", "pareto", *settings.scores]
            )
            raise ConfigError(f"{setting} names {key!r}, which is no score or aspect. {suggestion(key, options, 40)}")
    for name in (*settings.algorithms, *settings.search.algorithms):
        if name not in settings.algorithm:
            raise ConfigError(f"There is no algorithm {name!r}. {suggestion(name, settings.algorithm)}")
    for key, shown in {"name": settings.name, "tracking.experiment": settings.tracking.experiment}.items():
        if variable := secret_variable_in(shown or ""):
            raise ConfigError(f"{key} holds the secret ${variable}, and names are published. Choose another name.")
    return settings


def explained(error: ValidationError, known_keys: list[str]) -> str:
    first = error.errors()[0]
    key = ".".join(str(part) for part in first["loc"])
    if isinstance(cause := first.get("ctx", {}).get("error"), ConfigError):
        return str(cause)
    if first["type"] in ("extra_forbidden", "unexpected_keyword_argument"):
        return unknown_key(key, known_keys)
    if first["type"] == "missing":
        return f"The setting {key} is missing."
    hint = " In YAML, quote words such as no and on." if isinstance(first["input"], bool) else ""
    return without_secrets(f"{key} is {first['input']!r}: {first['msg'][0].lower()}{first['msg'][1:]}.{hint}")


def unknown_key(key: str, known_keys: list[str]) -> str:
    known_keys = [known for known in known_keys if known != key]  # A file may have brought it in.
    last = key.rpartition(".")[2]
    same_ending = [known for known in known_keys if known.endswith(f".{last}")]
    hint = f"Did you mean {same_ending[0]!r}?" if len(same_ending) == 1 else suggestion(key, known_keys, most=0)
    return f"There is no setting {key!r}. {hint if hint.startswith('Did') else '`rai-tracker config` lists them all.'}"
