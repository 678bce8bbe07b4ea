"""Amazon Resource Names."""

from typing import NamedTuple

MAX_ARN_LENGTH = 2048  # AWS's own limit


class Arn(NamedTuple):
    """The parts of `arn:partition:service:region:account:resource`."""

    partition: str
    service: str
    region: str  # Empty for a global service, and for a bucket.
    account: str  # Empty for a bucket, and `aws` for what AWS itself owns.
    resource: str  # It may hold colons of its own.

    @staticmethod
    def parse(text: str | None) -> "Arn | None":
        """The ARN's parts, or None if the text is not an ARN."""
        parts = text.split(":", 5) if text else ()
        if len(parts) < 6 or parts[0] != "arn":
            return None
        return tuple.__new__(Arn, parts[1:])  # A run parses one for each row, and this skips a Python call.

    def __str__(self) -> str:
        return ":".join(("arn", *self))

    @property
    def without_partition(self) -> str:
        """The text after `arn:partition:`, which is what the catalog's shapes describe."""
        return ":".join(self[1:])
