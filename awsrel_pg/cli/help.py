"""How --help is laid out."""

from enum import Enum


class Group(Enum):
    """The headings under which --help lists the commands, in order."""

    BUILD = "Build the graph"
    EXPLORE = "Ask about a resource"
    REVIEW = "Review the estate"
    SECURITY = "Check network and IAM access"
    SHARE = "Draw, export and publish"
    MANAGE = "Manage the installation"
