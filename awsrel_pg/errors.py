"""The failures that users can expect. Each message names the cause and the next step."""


class AwsrelError(Exception):
    """The work could not be done, for example because the database is unreachable."""

    exit_code = 1


class Refused(AwsrelError):
    """The usage, configuration or input is wrong, and nothing was changed."""

    exit_code = 2


class Busy(AwsrelError):
    """Another run holds the lock."""

    exit_code = 3
