"""Asking the stored functions on one connection, which keeps their plans."""

from psycopg.rows import dict_row


def reach(connection, source, target, port=None, protocol="tcp"):
    with connection.cursor(row_factory=dict_row) as cursor:
        arguments = str(source), str(target), port, protocol
        (row,) = cursor.execute("select * from awsrel_reach(%s, %s, %s::integer, %s)", arguments)
    return row


def exposed(connection, arguments=""):
    with connection.cursor(row_factory=dict_row) as cursor:
        return cursor.execute(f"select * from awsrel_exposed({arguments})").fetchall()


def numbers(listed):
    """The ports in a list such as `22,80-81`."""
    if listed == "all":
        return set(range(65536))
    spans = [[int(port) for port in span.split("-")] for span in listed.split(",")]
    return {port for span in spans for port in range(span[0], span[-1] + 1)}


def exposed_verdict(rows, identifier, port, protocol="tcp"):
    """What some rows of `exposed` say of one resource and port."""
    verdicts = {
        row["verdict"]
        for row in rows
        if (row["identifier"], row["protocol"]) == (identifier, protocol)
        and (row["ports"] == "all" or port in numbers(row["ports"]))
    }
    return "reachable" if "reachable" in verdicts else "unknown" if verdicts else "blocked"
