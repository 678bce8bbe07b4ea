"""The commands that manage what we install."""

from awsrel_pg.cli.options import ConfigOption, DsnOption, Format, FormatOption, SchemaOption
from awsrel_pg.cli.output import print_rows


def upgrade(
    dsn: DsnOption = None,
    config: ConfigOption = None,
    schema: SchemaOption = None,
    output_format: FormatOption = Format.table,
) -> None:
    """Install or upgrade the tables, views and functions, and nothing more. `run` does this by itself."""
    import awsrel_pg
    from awsrel_pg.config.dsn import choose_dsn

    revision = awsrel_pg.upgrade(choose_dsn(dsn, config or []), schema=schema)
    print_rows([{"revision": revision}], ["revision"], output_format)
