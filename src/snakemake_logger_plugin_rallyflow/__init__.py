"""The logger plugin through which Snakemake tells `rallyflow run` of each job that starts or ends.

Snakemake imports every plugin in every call, so this one imports rallyflow only when it is used.
"""

from logging import LogRecord

from snakemake_interface_logger_plugins.base import LogHandlerBase
from snakemake_interface_logger_plugins.common import LogEvent


class LogHandler(LogHandlerBase):
    writes_to_stream = writes_to_file = needs_rulegraph = has_formatter = False
    has_filter = True
    """The plugin takes every event, also under `--quiet`."""

    def __post_init__(self) -> None:
        from rallyflow.study.call import Observer, observer

        self._observer = observer.get() or Observer()
        self._outputs: dict[int, list[str]] = {}

    def emit(self, record: LogRecord) -> None:
        fields = vars(record)
        if fields.get("event") == LogEvent.JOB_INFO:
            self._outputs[fields["jobid"]] = [path.removesuffix(" (update)") for path in fields["output"]]
        elif fields.get("event") == LogEvent.JOB_FINISHED:
            self._observer.finished(self._outputs.pop(fields["job_id"], []))
