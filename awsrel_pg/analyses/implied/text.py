"""Finding host names and private addresses in free text, and reading user data."""

import base64
import ipaddress
import re
import zlib
from functools import lru_cache

from awsrel_pg.aws.policies import without_policies

MAX_SCRIPT_BYTES = 2**20  # EC2 takes 16 KiB of user data, which seldom unpacks to a tenth of this.
MAX_HOST_LENGTH = 253

_GZIP = b"\x1f\x8b"
_CREDENTIALS = re.compile(r"(?<=://)[^\s/]{1,512}@")
# After `@` stands the domain of an e-mail address, and after one `/` the name of a file.
_DOTTED = re.compile(r"(?:(?<=//)|(?<![\w.@/$}*-]))[\w-]++(?:\.[\w-]++)++(?![@{])", re.ASCII)
_PASSWORD = re.compile(r"(?i)(?:pass(?:word|wd)?|pwd|secret|token|key)\W{0,3}[=:][^\s;&,]*+")
_COMMENT = re.compile(r"^[ \t]*+#.*", re.MULTILINE)
_SHARED_ADDRESSES = ipaddress.ip_network("100.64.0.0/10")  # VPCs use these too, most often for Kubernetes pods.


@lru_cache(maxsize=1024)  # A function's versions mostly repeat its variables.
def endpoints_in(text: str) -> tuple[list[str], list[str]]:
    """The host names and the private addresses in a text. AWS's own host names are left out: they give edges."""
    if "." not in text:
        return [], [address] if ":" in text and (address := _address(text)) else []
    hosts, addresses = [], []
    for word in dict.fromkeys(_DOTTED.findall(_PASSWORD.sub(" ", _CREDENTIALS.sub("", text)).lower())):
        if word.rpartition(".")[2][0].isalpha():
            if len(word) <= MAX_HOST_LENGTH and not word.endswith(".amazonaws.com"):
                hosts.append(word)
        elif address := _address(word):
            addresses.append(address)
    return hosts, addresses


@lru_cache(maxsize=1024)
def _address(text: str) -> str | None:
    """An address as PostgreSQL prints it, if it could be one in a VPC."""
    try:
        address = ipaddress.ip_address(text)
    except ValueError:
        return None
    is_in_vpc = address.version == 6 or address.is_private or address in _SHARED_ADDRESSES
    return str(address) if is_in_vpc and "%" not in text else None


def script_in(user_data: str) -> str:
    """What user data says, without comments and policies. Raises ValueError if it cannot be read whole."""
    data = base64.b64decode(user_data)
    if data.startswith(_GZIP):
        unpacker = zlib.decompressobj(wbits=31)
        try:
            data = unpacker.decompress(data, MAX_SCRIPT_BYTES)
        except zlib.error as error:
            raise ValueError("The user data is not valid gzip.") from error
        if not unpacker.eof:
            raise ValueError("The user data is cut short or too large.")
    return without_policies(_COMMENT.sub("", data.decode(errors="replace")))
