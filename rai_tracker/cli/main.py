"""The `rai-tracker` command, its notes and its exit status."""

import gc
import logging
import os
import signal
import sys
from typing import NamedTuple, NoReturn

import click

from rai_tracker.cli import commands
from rai_tracker.cli.output import printable
from rai_tracker.errors import RaiTrackerError, without_secrets
from rai_tracker.forks import ONE_THREAD
from rai_tracker.setting import EVERY

BAD_INPUT, INTERRUPTED = 2, 130


@click.group(
    commands=[getattr(commands, name) for name in (*EVERY, "demo")],
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110},
    epilog="To begin, run `rai-tracker demo`, or `rai-tracker inspect FILE` on your own table.",
)
@click.version_option(package_name="rai-tracker", prog_name="rai-tracker")
def cli() -> None:
    """Find, compare and track fair, private, robust and explainable clusterings."""


class _Notes(logging.Handler):
    """Says each thing once, although a multirun reads its table and config many times."""

    def __init__(self) -> None:
        super().__init__()
        self._said: set[str] = set()

    def emit(self, record: logging.LogRecord) -> None:
        if record.getMessage() in self._said:
            return
        self._said.add(record.getMessage())
        prefix = "warning" if record.levelno >= logging.WARNING else "note"
        print(f"{prefix}: {printable(without_secrets(record.getMessage()))}", file=sys.stderr, flush=True)


class _Call(NamedTuple):
    arguments: list[str]
    owns_process: bool
    """No other program's code has run in it."""


def main(arguments: list[str], *, owns_process: bool = False) -> int:
    """Run a command and give its exit status."""
    logger, notes = logging.getLogger("rai_tracker"), _Notes()
    logger.addHandler(notes)
    logger.setLevel(logging.INFO)
    try:
        call = _Call(arguments, owns_process)
        return int(cli.main(arguments, prog_name="rai-tracker", standalone_mode=False, obj=call) or 0)
    except click.exceptions.NoArgsIsHelpError as error:
        error.show()
        return BAD_INPUT
    except click.ClickException as error:
        return _refuse(error.format_message())
    except RaiTrackerError as error:
        return _refuse(str(error))
    except OSError as error:
        return _refuse(f"{error.filename}: {error.strerror}." if error.filename else str(error))
    except MemoryError:
        return _refuse("Out of memory. Leave columns out with --drop, or lower scoring.sample_rows.")
    except (KeyboardInterrupt, click.Abort):
        return INTERRUPTED
    finally:
        logger.removeHandler(notes)


def _refuse(message: str) -> int:
    print(f"error: {printable(without_secrets(message)).rstrip()}", file=sys.stderr)
    return BAD_INPUT


def run() -> NoReturn:
    os.environ.update(ONE_THREAD | os.environ)  # Before NumPy is imported.
    for stop in (signal.SIGINT, signal.SIGTERM):  # Also in a background job, or under a job scheduler.
        signal.signal(stop, signal.default_int_handler)
    for stream in (sys.stdout, sys.stderr):
        stream.reconfigure(errors="backslashreplace")  # type: ignore[union-attr]
    # MLflow logs a database's error, with its traceback, before it raises it to us.
    logging.getLogger("mlflow.store.db.utils").addFilter(lambda record: not record.exc_info)
    gc.set_threshold(100_000)  # By default, imports and thousands of records spend much of their time being scanned.
    status = main(sys.argv[1:], owns_process=True)
    gc.freeze()  # Nor is there any point in a last scan at exit.
    sys.exit(status)
