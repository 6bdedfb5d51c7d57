"""A worker process: it receives the job once, then runs one task after another. It touches no store."""

import ctypes
import gc
import os
import pickle
import signal
import sys
import threading
import time
from typing import Any

from rai_tracker.errors import cause_of

_PR_SET_PDEATHSIG = 1


def serve(parent: int) -> None:
    _end_with(parent)
    requests, replies = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    # An estimator that prints, or asks for input, must not touch the channel.
    os.dup2(2, 1)
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)

    def reply(kind: str, content: Any = None) -> None:
        replies.write(pickle.dumps((kind, content), pickle.HIGHEST_PROTOCOL))
        replies.flush()

    gc.disable()  # Importing makes many objects and little garbage.
    from rai_tracker.kernels.compiling import on_compiling

    on_compiling(lambda started: reply("compiling", started))
    try:
        pickled, arrays = pickle.load(requests)
        job = pickle.loads(pickled, buffers=arrays)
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
    if sys.platform == "linux":  # Works even while compiled code holds the interpreter's lock.
        ctypes.CDLL(None).prctl(_PR_SET_PDEATHSIG, signal.SIGKILL)

    def watch() -> None:
        import psutil

        while psutil.pid_exists(parent):
            time.sleep(0.5)
        os._exit(1)

    threading.Thread(target=watch, daemon=True).start()


if __name__ == "__main__":
    serve(int(sys.argv[1]))
