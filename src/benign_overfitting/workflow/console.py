"""What a build shows: a line for each job, with the progress so far."""

import logging
import sys

from snakemake.logging import logger
from snakemake_interface_logger_plugins.common import LogEvent

_RESUME = (
    "\nIf no other build is running here, `make resume` unlocks the folder and goes on. Without "
    "make, run your command once with --unlock, and then again without."
)
_CHATTER = (LogEvent.JOB_STARTED, LogEvent.JOB_FINISHED, LogEvent.PROGRESS)


class Console(logging.Filter):
    """Snakemake's own output, made brief. Dry runs and the log in .snakemake/ keep all of it."""

    def __init__(self) -> None:
        super().__init__()
        self.brief = False
        self._started = self._total = 0
        for handler in logger.handlers:
            if getattr(handler, "stream", None) is sys.stderr:
                handler.addFilter(self)

    def filter(self, record: logging.LogRecord) -> bool:
        event, fields = getattr(record, "event", None), vars(record)
        if "Directory cannot be locked" in str(record.msg):
            record.msg = f"{record.msg}{_RESUME}"
        if event == LogEvent.RUN_INFO and "stats" in fields:
            self._total = fields["stats"]["total"]
        if not self.brief:
            return True
        if event == LogEvent.JOB_INFO:
            self._started += 1
            doing = fields["rule_msg"] or f"Built {fields['rule_name']}"
            print(f"[{self._started}/{self._total}] {doing}", file=sys.stderr, flush=True)
            return False
        return event not in _CHATTER and record.msg != "Select jobs to execute..."
