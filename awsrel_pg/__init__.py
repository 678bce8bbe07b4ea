"""A relationship graph for the AWS resources that CloudQuery syncs into PostgreSQL. docs/python.md has the API.

__init__.pyi lists the public names. Each is imported on first use, so that a command or a DAG file loads quickly.
"""

import lazy_loader

_public_name, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)


def __getattr__(name: str) -> object:
    if name == "__version__":
        from importlib.metadata import version

        return version("awsrel-pg")
    return _public_name(name)
