"""A scan's worker process: pickled tasks on standard input, pickled answers on standard output."""

import os
import pickle
import signal
import sys
from typing import BinaryIO

from facefold.errors import FacefoldError
from facefold.scan.examine import examine


def serve(tasks: BinaryIO, answers: BinaryIO) -> None:
    def answer(value: object) -> None:
        pickle.dump(value, answers)
        answers.flush()

    try:
        pack, device = pickle.load(tasks)
        networks = pack.load(device)
        answer("ready")
        while True:
            answer(examine(pickle.load(tasks), networks))
    except FacefoldError as error:
        answer(error)
    except EOFError:
        return


if __name__ == "__main__":
    # Ctrl-C reaches the whole process group, and the parent decides what stops.
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    # Decoders written in C may print, and must not print into the answers.
    channel = os.fdopen(os.dup(sys.stdout.fileno()), "wb")
    os.dup2(sys.stderr.fileno(), sys.stdout.fileno())
    serve(sys.stdin.buffer, channel)
