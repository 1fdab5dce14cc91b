"""The exceptions."""

TYPE_CHECKING = False  # The command imports this file, and does without typing.
if TYPE_CHECKING:
    from ._report import Report


class Error(Exception):
    """The job could not be done: what the command reports with exit status 2."""

    __module__ = "dsvalidate"


class FindingsError(Error):
    """The data did not pass. `report` has the findings."""

    __module__ = "dsvalidate"
    report: "Report"
