"""The command line, but it stops at the stage named by its first argument until it reads a line."""

import logging
import sys

from awsrel_pg.cli import main


class Pause(logging.Handler):
    def __init__(self, stage):
        super().__init__()
        self.stage = stage

    def emit(self, record):
        if record.getMessage().startswith(self.stage):
            print("paused", flush=True)
            sys.stdin.readline()


if __name__ == "__main__":
    logging.getLogger("awsrel_pg").addHandler(Pause(sys.argv.pop(1)))
    main()
