"""A relationship graph for the AWS resources that CloudQuery syncs into PostgreSQL. docs/python.md has the API.

__init__.pyi lists the public names. Each is imported on first use, so that a command or a DAG file loads quickly.
"""

import lazy_loader

from awsrel_pg.version import VERSION

__version__ = VERSION
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
