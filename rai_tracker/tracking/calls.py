"""One call to MLflow: with a deadline for its whole reply, and repeated while a server is briefly unwell."""

import os
import re
import threading
import time
from collections.abc import Callable
from concurrent.futures import Future, wait
from contextvars import Context
from dataclasses import dataclass
from functools import partial
from typing import Any

_PAUSES = (0.5, 1.0, 2.0)
_UNPROCESSED = (408, 429)
_TRANSIENT = (*_UNPROCESSED, 500, 502, 503, 504)
_TRANSFERS = ("log_artifact", "_download_file")
# MLflow keeps a failed reply's status only in its message.
_STATUS = re.compile(r"(?:too many|failed with error code|Failed to query \S+:) ([45]\d\d)\b")


class Overdue(Exception):
    pass


def http_status(error: BaseException) -> int | None:
    return int(found[1]) if (found := _STATUS.search(str(error))) else None


@dataclass
class Guarded:
    """Stands in for a client or an artifact repository."""

    target: Any
    has_deadline: bool

    def __getattr__(self, method: str) -> Callable[..., Any]:
        return partial(self._call, method)

    def _call(self, method: str, /, *arguments: Any, **options: Any) -> Any:
        call = partial(getattr(self.target, method), *arguments, **options)
        seconds = _deadline(method) if self.has_deadline else None
        # After any other failure the thing may exist, and would be created twice.
        repeated_after = _UNPROCESSED if method.startswith("create_") else _TRANSIENT
        for pause in () if _mlflows_retries() else _PAUSES:
            try:
                return _within(seconds, call)
            except Exception as error:
                if http_status(error) not in repeated_after:
                    raise
            time.sleep(pause)
        return _within(seconds, call)


def _mlflows_retries() -> int:
    return int(os.environ.get("MLFLOW_HTTP_REQUEST_MAX_RETRIES", 0))


def _deadline(method: str) -> float | None:
    """MLflow's own timeout bounds only the silence between two bytes."""
    silence = float(os.environ.get("MLFLOW_HTTP_REQUEST_TIMEOUT", 120))
    transfer = float(os.environ.get("MLFLOW_ARTIFACT_UPLOAD_DOWNLOAD_TIMEOUT", 6 * silence))
    seconds = transfer if method in _TRANSFERS else 2 * silence
    return seconds * (1 + _mlflows_retries()) if seconds > 0 else None  # To MLflow, -1 is no limit.


def _within(seconds: float | None, call: Callable[[], Any]) -> Any:
    """A thread of its own can be left behind, and has neither the caller's active model nor their workspace.

    It is no pool's, since Python waits for those before it exits.
    """
    reply: Future[Any] = Future()

    def answer() -> None:
        try:
            reply.set_result(Context().run(call))
        except BaseException as error:
            reply.set_exception(error)

    threading.Thread(target=answer, daemon=True).start()
    if not wait([reply], seconds).done:
        raise Overdue(f"{seconds:g} s")
    return reply.result()
