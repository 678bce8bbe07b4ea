"""The option `--tag KEY=VALUE`."""

from typing import Annotated

import typer

TagOption = Annotated[
    list[str] | None,
    typer.Option(
        "--tag",
        metavar="KEY=VALUE",
        help="Only resources with this tag, or with this KEY. Repeat it to require several.",
    ),
]
