"""Errors that users can act on. The command line prints them without a traceback."""


class BenignError(Exception):
    """A failure whose message names its cause."""


class InputError(BenignError, ValueError):
    """An argument, a config value or a file's content cannot be used."""


class DownloadError(BenignError, OSError):
    """The UCI service did not deliver the table."""


class ArtifactError(BenignError):
    """A cached file is not what its rule wrote."""
