"""The exception that every module may raise."""


class Error(Exception):
    """The job could not be done: what the command reports with exit status 2."""

    __module__ = "dsvalidate"
