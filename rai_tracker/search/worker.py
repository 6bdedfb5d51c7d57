"""A worker process: it receives the job once, then runs one task after another. It touches no store."""

import gc
import os
import pickle
import sys
import threading
import time
from io import BufferedReader
from typing import Any, BinaryIO

from rai_tracker.errors import cause_of
from rai_tracker.forks import die_with_parent
from rai_tracker.search.shared_arrays import unpickler


def serve(requests: BufferedReader, replies: BinaryIO) -> None:
    # An estimator that prints, or asks for input, must not touch the channel.
    os.dup2(2, 1)
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)

    def reply(kind: str, content: Any = None) -> None:
        replies.write(pickle.dumps((kind, content), pickle.HIGHEST_PROTOCOL))
        replies.flush()

    gc.disable()  # Importing makes many objects and little garbage.
    from rai_tracker.kernels.compiling import on_compiling
    from rai_tracker.kernels.threads import limit_threads

    on_compiling(lambda started: reply("compiling", started))
    try:
        # A spare was forked before the coordinator's variables and path were set.
        variables, sys.path[:], pickled, arrays = pickle.load(requests)
        os.environ.clear()
        os.environ.update(variables)
        limit_threads()
        loader = unpickler(pickled, arrays)
        _dataset, job = loader.load(), loader.load()
    except Exception as error:
        reply("error", f"the worker could not load the job: {cause_of(error)}")
        return
    gc.freeze()
    gc.enable()
    reply("result")
    while requests.peek(1):
        task, arguments = pickle.load(requests)
        try:
            result = task(job, *arguments)
        except Exception as error:
            reply("error", cause_of(error))
        else:
            reply("result", result)


def _end_with(parent: int) -> None:
    die_with_parent()

    def watch() -> None:
        import psutil

        while psutil.pid_exists(parent):
            time.sleep(0.5)
        os._exit(1)

    threading.Thread(target=watch, daemon=True).start()


if __name__ == "__main__":
    _end_with(int(sys.argv[1]))
    serve(os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb"))
