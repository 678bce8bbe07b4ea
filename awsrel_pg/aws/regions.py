"""What the name of a region looks like."""

import re

# As in us-east-1, us-gov-west-1 and eusc-de-east-1. It has no group and no anchor, so other patterns can embed it.
REGION_PATTERN = r"[a-z]{2,4}(?:-[a-z]+){1,3}-\d{1,2}"

_REGION = re.compile(REGION_PATTERN)


def is_region(text: str) -> bool:
    return _REGION.fullmatch(text) is not None
