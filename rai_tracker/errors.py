"""Errors that users can act on. The command line prints them without a traceback and exits with 2."""

import os
import re
from collections.abc import Iterable
from difflib import get_close_matches

_URL_LOGIN = re.compile(r"(?<=://)\S+@")
_URL_SECRET = re.compile(r"([?&;]\w*(?:password|pwd|token|secret|key|signature)=)[^&;\s'\"]+", re.IGNORECASE)
SECRET_VARIABLES = {"MLFLOW_TRACKING_PASSWORD", "MLFLOW_TRACKING_TOKEN", "DATABRICKS_TOKEN", "PGPASSWORD"}
"""Their values are starred out. A config adds those that it takes secrets from."""


class RaiTrackerError(Exception):
    """Base of every error that rai_tracker raises on purpose."""


class DataError(RaiTrackerError, ValueError):
    """The table, or a column named in it, cannot be used as given."""


class ConfigError(RaiTrackerError, ValueError):
    """A setting is unknown, or impossible on this data."""


class StoreError(RaiTrackerError):
    """The local store or Optuna's database cannot be used."""


class TrackingError(RaiTrackerError):
    """MLflow refused a request."""


class Unreachable(TrackingError):
    """MLflow does not answer."""


class ExperimentDeleted(TrackingError):
    """MLflow keeps its name reserved."""


class RunError(RaiTrackerError):
    """A RUN reference is unknown or ambiguous, or the run cannot do what was asked."""


def secret_variable_in(text: str) -> str | None:
    return next((name for name, secret in _secrets().items() if secret in text), None)


def _secrets() -> dict[str, str]:
    # Starring a shorter one would garble ordinary words.
    return {name: secret for name in tuple(SECRET_VARIABLES) if len(secret := os.environ.get(name, "")) > 3}


def without_secrets(text: str) -> str:
    """The text with any login in a URL, and any password or token from the environment, starred out."""
    for secret in sorted(_secrets().values(), key=len, reverse=True):  # One may be part of another.
        text = text.replace(secret, "***")
    return _URL_SECRET.sub(r"\1***", _URL_LOGIN.sub("***@", text))


def cause_of(error: BaseException) -> str:
    """Another library's error as one line that is safe to show and to record."""
    return without_secrets(f"{type(error).__name__}: {' '.join(str(error).split())}")[:600]


def suggestion(given: str, options: Iterable[str], most: int = 25) -> str:
    """A sentence naming the closest option, or else the options."""
    names = list(options)
    by_folded = {name.casefold(): name for name in names}
    if close := get_close_matches(given.casefold(), by_folded, n=1):
        return f"Did you mean {by_folded[close[0]]!r}?"
    more = f" and {len(names) - most} more" if len(names) > most else ""
    return f"Choose from: {', '.join(names[:most])}{more}." if names else ""


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'s' * (count != 1)}"
