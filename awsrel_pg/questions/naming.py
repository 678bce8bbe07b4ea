"""What to call a resource where there is no room for its ARN."""


def local_part(identifier: str) -> str:
    """An ARN without its service, account and region, which are shown apart."""
    return identifier.split(":", 5)[-1] if identifier.startswith("arn:") else identifier


def short_name(identifier: str, name: str | None) -> str:
    """Its name, unless that is a bare version number."""
    return name if name and not name.replace(".", "").isdigit() else local_part(identifier)


def full_name(identifier: str, name: str | None) -> str:
    """Its id, with its name if that says more."""
    local = local_part(identifier)
    return f"{local} ({name})" if name and name not in local else local


def reason(table: str, source_table: str, source_column: str) -> str:
    """The field that holds a reference, with its table if that is not the holder's own."""
    return source_column if source_table == table else f"{source_table}.{source_column}"
