"""Reading a policy. Nothing in it is interpolated, so its text is all that it says."""

from collections import Counter
from dataclasses import fields
from pathlib import Path

import yaml
from pydantic import TypeAdapter, ValidationError

from rai_tracker.config.validation import explained
from rai_tracker.errors import ConfigError, cause_of, suggestion, without_secrets
from rai_tracker.evaluation.limits import Limits
from rai_tracker.evaluation.policy import Policy


def read_policy(file: str) -> Policy:
    path = Path(file).expanduser()
    try:
        text = path.read_text(encoding="utf-8-sig")
        tree, content = yaml.compose(text, yaml.SafeLoader), yaml.safe_load(text)
    except (OSError, UnicodeError, yaml.YAMLError) as error:
        raise ConfigError(f"--policy {file} cannot be read as YAML: {cause_of(error)}") from None
    if not isinstance(content, dict) or not content:
        raise ConfigError(f"--policy {file} must hold limits as `key: value` lines, such as `min_clusters: 4`.")
    _refuse_repeats(tree, file)
    about = _about(text, file)
    content.pop("about", None)
    keys = [field.name for field in fields(Limits)]
    for key, value in content.items():
        if key not in keys:
            raise ConfigError(
                f"The policy {file} has the line {key!r}, which is no limit. {suggestion(str(key), [*keys, 'about'])}"
            )
        if value is None:
            raise ConfigError(f"The policy {file} gives {key} no value. Give it one, or remove the line.")
    adapter = TypeAdapter(Limits)
    try:
        limits = adapter.validate_python(content)
    except ValidationError as error:
        raise ConfigError(f"In the policy {file}, {explained(error, keys)}") from None
    lines = adapter.dump_python(limits, mode="json")
    return Policy(name=path.name, text=without_secrets(text), lines={key: lines[key] for key in content}, about=about)


def _about(text: str, file: str) -> dict[str, str]:
    """As it is written: YAML would make `version: 1.10` a number, and `country: NO` false."""
    written = yaml.load(text, yaml.BaseLoader).get("about", {})
    if not isinstance(written, dict) or not all(isinstance(value, str) for value in written.values()):
        raise ConfigError(f"In the policy {file}, about must hold lines of text, such as `purpose: Plan the mailings`.")
    return {heading: without_secrets(value) for heading, value in written.items()}


def _refuse_repeats(node: yaml.Node | None, file: str) -> None:
    """YAML would keep the last of them, and silently drop a rule."""
    if isinstance(node, yaml.MappingNode) and node.value:
        [(key, count)] = Counter(key.value for key, _ in node.value).most_common(1)
        if count > 1:
            raise ConfigError(f"The policy {file} has {key!r} {count} times. Join them in one line.")
        for _, inner in node.value:
            _refuse_repeats(inner, file)
