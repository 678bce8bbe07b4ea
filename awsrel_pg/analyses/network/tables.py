"""The network's facts. Addresses and ports are the text of PostgreSQL multiranges, as ranges.py writes them."""

from typing import Literal, NamedTuple

from awsrel_pg.analyses.facts import FactTable, SharedTable


class Rule(NamedTuple):
    """A security group rule, or the share of an ACL entry or a route that no other in its list takes first."""

    action: str  # allow or deny; for a route, the kind of its target
    peers: str | None  # the addresses at the other end
    ports: str | None
    reference: str | None  # a security group or prefix list that stands for the addresses
    target: str | None  # a route's
    summary: str


class Attachment(NamedTuple):
    """A VPC's tie to a gateway of any kind, a peering connection, a Cloud WAN core network or an appliance."""

    gateway_id: str
    vpc_id: str
    attachment_id: str
    fault: str | None = None  # Why it carries nothing.
    subnets: list[str] | None = None
    passes_references: bool | None = None  # A rule can name a security group on its other side.
    keeps_zone: bool | None = None  # Traffic enters in the zone that it came from, if the attachment is there.
    is_seen_by_owner: bool = False  # The transit gateway's own account is synced, which sees all its attachments.


class Interface(NamedTuple):
    """One address, or delegated prefix, of a network interface."""

    interface_id: str
    owner: str  # The `interfaces` of the host that it belongs to, or else its own id.
    account: str
    region: str
    vpc_id: str | None
    subnet_id: str | None
    groups: list[str] | None  # None if they are not known.
    address: str
    public_address: str | None
    is_public: bool | None  # None if it is not known.
    is_primary: bool
    # What to make of it if its owner has no row: `interface`, or a `balancer` or `service` whose ports are not known.
    kind: str = "interface"
    why_closed: str | None = None


class Host(NamedTuple):
    """A resource at which traffic starts or ends."""

    host: str  # Its id if it has one of EC2's, or else its ARN.
    kind: str  # instance, interface, task, function, balancer, front door, data store, gateway or service
    account: str
    region: str
    why_stopped: str | None = None  # It neither sends nor receives.
    ports: str | None = None  # Those on which it listens in its VPC. None is any, or for a balancer its listeners'.
    why_closed: str | None = None  # It accepts no connection in a VPC.
    doubt: str | None = None  # Why it may not listen on those ports.
    interfaces: str | None = None  # The `owner` of its interfaces, or the id of its only one.
    # Where it is, for when its interfaces are not synced or cannot be told from those of other hosts.
    vpc_id: str | None = None
    subnets: list[str] | None = None
    subnet_group: str | None = None  # The subject of a setting that lists the subnets.
    zone: str | None = None
    is_in_one_subnet: bool = False  # AWS picked one of the subnets, and the row does not say which.
    groups: list[str] | None = None  # None if they are not known, and empty if nothing filters its traffic.
    has_ipv6: bool = False
    public_families: list[int] | None = None  # 4 or 6, where it has a public address. None leaves it to its interfaces.
    why_private: str | None = None
    part_of: str | None = None  # Its cluster or service.
    has_members: bool = False  # It is a cluster or service, which answers through the hosts that are part of it.
    invited: list[str] | None = None  # The kinds of front door that a function's policy lets in, if it is synced.


# How a front door's traffic gets to the next host:
#   service     AWS hands it over, through no VPC.
#   public      From AWS's public addresses, to the host's public address.
#   cloudfront  The same, from CloudFront's.
#   private     From addresses in the host's VPC that no row gives.
#   proxy       From the front door's own interfaces, or the `sender`'s.
#   preserve    Through the front door's interfaces, from the client's address.
#   either      One of the last two, by a setting that is not synced.
Delivery = Literal["service", "public", "cloudfront", "private", "proxy", "preserve", "either"]


class Forward(NamedTuple):
    """One step from the internet or a front door towards the host behind it: a listener, a rule, a DNS name.

    A step leads to a host, an address, a stage on the way or a scope. The names of the last two hold a space. A
    scope, such as `any instance vpc-1`, stands for hosts that the synced rows cannot single out. Where several steps
    of a chain set `sends`, `delivery`, `sender` or `vpc_id`, the last one holds.
    """

    source: str
    target: str | None = None
    address: str | None = None
    summary: str | None = None
    accepts: str | None = None  # the ports on which it takes traffic
    sends: str | None = None  # the ports to which it passes the traffic on
    clients: str | None = None  # the only addresses that it serves
    delivery: Delivery | None = None
    sender: str | None = None  # the host that passes the traffic on, or for a scope perhaps only its security group
    vpc_id: str | None = None  # where a private address is looked for
    family: int | None = None  # 6 if an instance is reached at its IPv6 address
    authentication: str | None = None
    waf: str | None = None
    why_closed: str | None = None
    doubt: str | None = None
    if_unseen: list[str] | None = (
        None  # It stands in for the rows of these tables, and counts only if some are lacking.
    )


INTERNET = "the internet"
PRIVATE_LINK = "any VPC endpoint"  # The source of a step that only marks its target as one that endpoints lead to.


def _table(name: str, *columns: str) -> FactTable:
    return FactTable(f"awsrel_detail_net_{name}", columns, keeps_previous=True)


# `inbound`, `outbound` and `routes` are keys of RULES, and NULL where the column with the rules was not synced.
GROUPS = _table("groups", "group_id", "inbound", "outbound")
ACLS = _table("acls", "acl_id", "vpc_id", "subnets", "inbound", "outbound")
ROUTE_TABLES = _table("route_tables", "route_table_id", "vpc_id", "is_main", "is_for_ingress", "subnets", "routes")
RULES = SharedTable(
    "awsrel_detail_net_rules",
    ("list", "position", *Rule._fields),
    ((GROUPS, "inbound"), (GROUPS, "outbound"), (ACLS, "inbound"), (ACLS, "outbound"), (ROUTE_TABLES, "routes")),
)
SUBNETS = _table("subnets", "subnet_id", "vpc_id", "account", "zone", "zone_id", "addresses", "public_access_block")
ATTACHMENTS = _table("attachments", *Attachment._fields)
# `addresses` are a list's entries if `is_exact`, and otherwise all that it might hold.
PREFIX_LISTS = _table("prefix_lists", "prefix_list_id", "name", "addresses", "is_exact")
# What one row says about another resource: `subnets`, `waf`, `cross_zone`, `admits_private_link`,
# `admits_public_ipv6`, `leads_on`, `instances` or `public_access_block`.
SETTINGS = _table("settings", "subject", "setting", "value")
INTERFACES = _table("interfaces", *Interface._fields)
HOSTS = _table("hosts", *Host._fields)
FORWARDS = _table("forwards", *Forward._fields)

ALL_TABLES = (
    GROUPS, ACLS, ROUTE_TABLES, RULES, SUBNETS, ATTACHMENTS, PREFIX_LISTS, SETTINGS, INTERFACES, HOSTS, FORWARDS,
)  # fmt: skip
