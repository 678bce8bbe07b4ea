"""Made-up accounts, principals, resources and policies, written as CloudQuery would sync them."""

import json
import uuid
from collections import defaultdict

import psycopg
from psycopg import sql

import awsrel_pg

REGION = "us-east-1"
OUTSIDER = "999999999999"

# Each table's columns besides account_id. They are text unless a type follows.
TABLES = {
    "iam_users": "arn user_id user_name permissions_boundary:jsonb tags:jsonb",
    "iam_roles": "arn role_id role_name permissions_boundary:jsonb tags:jsonb assume_role_policy_document:jsonb",
    "iam_user_groups": "user_arn arn",
    **{f"iam_{kind}_policies": f"{kind}_arn policy_name policy_document:jsonb" for kind in ("user", "group", "role")},
    **{f"iam_{kind}_attached_policies": f"{kind}_arn policy_arn" for kind in ("user", "group", "role")},
    "iam_policy_versions": "policy_arn version_id is_default_version:boolean document_json:jsonb",
    "s3_accounts": "ignore_public_acls:boolean restrict_public_buckets:boolean",
    "s3_buckets": "region arn name tags:jsonb",
    "s3_bucket_policies": "bucket_arn policy_json:jsonb policy",
    "s3_bucket_grants": "bucket_arn grantee_id permission",
    "s3_bucket_ownership_controls": "bucket_arn object_ownership",
    "s3_bucket_public_access_blocks": "bucket_arn public_access_block_configuration:jsonb",
    "kms_keys": "region arn key_id tags:jsonb",
    "kms_key_policies": "region key_arn policy:jsonb",
    "kms_key_grants": "region key_arn grant_id grantee_principal operations:text[] constraints:jsonb",
    "sqs_queues": "region arn policy:jsonb tags:jsonb",
    "sns_topics": "region arn policy:jsonb tags:jsonb",
}


def statement(effect, action, resource="*", principal=None, when=None, **elements):
    """`elements` are such as NotAction, each of which takes the place of its plain form."""
    written = {"Effect": effect, "Action": action, "Resource": resource, "Principal": principal, "Condition": when}
    written |= {name.removeprefix("Not"): None for name in elements} | elements
    return {name: value for name, value in written.items() if value is not None}


def allow(action="*", resource="*", **more):
    return statement("Allow", action, resource, **more)


def deny(action="*", resource="*", **more):
    return statement("Deny", action, resource, **more)


def policy(*statements, version="2012-10-17"):
    return {"Version": version, "Statement": list(statements)}


def aws(*principals):
    return {"AWS": list(principals)}


def root(account):
    return f"arn:aws:iam::{account}:root"


def document(given):
    """A list of statements as a policy. Anything else is taken as it is."""
    return policy(*given) if isinstance(given, list | tuple) else given


class Estate:
    def __init__(self):
        self.rows = defaultdict(list)
        self.accounts = 0

    def account(self):
        self.accounts += 1
        return Account(self, f"{100000000000 + self.accounts}")

    def add(self, table, parent=None, **cells):
        """The first two cells besides the account's, with the last of an attachment's, make the row's id."""
        key = [str(value) for value in cells.values() if isinstance(value, str) and len(value) < 200]
        row_id = uuid.uuid5(uuid.NAMESPACE_URL, " ".join([table, *key]))
        self.rows[table].append({"_cq_id": row_id, "_cq_parent_id": parent} | cells)
        return row_id

    def organization(self, name, members, unit="ou-aaaa-11111111"):
        """The first member is the management account. The others are in one unit."""
        manager = members[0]
        for member in members:
            arn = f"arn:aws:organizations::{manager}:account/{name}/{member}"
            self.add("organizations_accounts", request_account_id=manager, arn=arn, id=member)
            parent = "r-aaaa" if member == manager else unit
            self.add("organizations_account_parents", request_account_id=manager, id=member, parent_id=parent)
        self.add("organizations_organizational_unit_parents", request_account_id=manager, id=unit, parent_id="r-aaaa")

    def sync(self, dsn, without=(), time="2024-03-01 01:00:00", **options):
        """Replaces the synced tables and runs the job. `without` are tables, or columns written `table.column`."""
        with psycopg.connect(dsn) as connection:
            for table in {*TABLES, *self.rows}:
                connection.execute(f"drop table if exists aws_{table}")
                if table not in without:
                    types = {
                        name: kind for name, kind in self._types(table).items() if f"{table}.{name}" not in without
                    }
                    _write(connection, f"aws_{table}", types, self.rows[table], time)
        awsrel_pg.run(dsn, **options)
        return dsn

    def _types(self, table):
        types = {"_cq_id": "uuid", "_cq_parent_id": "uuid"}
        for column in f"account_id {TABLES[table]}".split() if table in TABLES else ():
            name, _, kind = column.partition(":")
            types[name] = kind or "text"
        for row in self.rows[table]:
            for name, value in row.items():
                types.setdefault(name, {dict: "jsonb", list: "jsonb", bool: "boolean"}.get(type(value), "text"))
        return types


def _write(connection, table, types, rows, time):
    columns = sql.SQL(", ").join(sql.SQL(f"{{}} {kind}").format(sql.Identifier(name)) for name, kind in types.items())
    connection.execute(
        sql.SQL(f"create table {table} (_cq_sync_time timestamp, _cq_source_name text, {{}})").format(columns)
    )
    with connection.cursor().copy(f"copy {table} from stdin") as copy:
        for row in rows:
            cells = [(row.get(name), kind) for name, kind in types.items()]
            copy.write_row([time, "aws", *(json.dumps(v) if k == "jsonb" and v is not None else v for v, k in cells)])


class Account:
    """Each method adds something to the account and returns its ARN."""

    def __init__(self, estate, account_id):
        self.estate, self.id, self.root = estate, account_id, root(account_id)
        self.made = 0

    def add(self, table, parent=None, **cells):
        return self.estate.add(table, parent, account_id=self.id, **cells)

    def name(self, kind):
        self.made += 1
        return f"{kind}-{self.id[-4:]}-{self.made}"

    def user(self, *statements, name=None, groups=(), **more):
        arn = self._principal("user", name, statements, **more)
        for group in groups:
            self.add("iam_user_groups", user_arn=arn, arn=group)
        return arn

    def role(self, *statements, name=None, trust=(), **more):
        return self._principal("role", name, statements, assume_role_policy_document=document(trust), **more)

    def group(self, *statements, managed=()):
        arn = f"arn:aws:iam::{self.id}:group/{self.name('group')}"
        self._give("group", arn, None, statements, managed)
        return arn

    def managed(self, *statements, version="2012-10-17"):
        arn = f"arn:aws:iam::{self.id}:policy/{self.name('policy')}"
        body = policy(*statements, version=version)
        self.add("iam_policy_versions", policy_arn=arn, version_id="v2", is_default_version=True, document_json=body)
        return arn

    def _principal(self, kind, name, statements, managed=(), boundary=None, tags=None, inline=None, **cells):
        name = name or self.name(kind)
        arn = f"arn:aws:iam::{self.id}:{kind}/{name}"
        cells |= {f"{kind}_id": unique_id(arn), f"{kind}_name": name.rpartition("/")[2]}
        limit = boundary and {"PermissionsBoundaryArn": boundary}
        row_id = self.add(f"iam_{kind}s", arn=arn, permissions_boundary=limit, tags=tags or {}, **cells)
        self._give(kind, arn, row_id, inline or statements, managed)
        return arn

    def _give(self, kind, arn, row_id, inline, managed):
        holder = {f"{kind}_arn": arn}
        if inline:
            self.add(f"iam_{kind}_policies", row_id, **holder, policy_name="own", policy_document=document(inline))
        for policy_arn in managed:
            self.add(f"iam_{kind}_attached_policies", row_id, **holder, policy_arn=policy_arn)

    def bucket(self, *statements, name=None, acl=(), blocks=(), ownership=None, tags=None):
        name = name or self.name("bucket")
        arn = f"arn:aws:s3:::{name}"
        row_id = self.add("s3_buckets", region=REGION, arn=arn, name=name, tags=tags or {})
        if statements:
            self.add("s3_bucket_policies", row_id, bucket_arn=arn, policy_json=policy(*statements))
        for grantee, permission in [(self.canonical_id, "FULL_CONTROL"), *acl]:
            self.add("s3_bucket_grants", row_id, bucket_arn=arn, grantee_id=grantee, permission=permission)
        flags = dict.fromkeys(blocks, True)
        self.add("s3_bucket_public_access_blocks", row_id, bucket_arn=arn, public_access_block_configuration=flags)
        self.add("s3_bucket_ownership_controls", row_id, bucket_arn=arn, object_ownership=ownership or "ObjectWriter")
        return arn

    @property
    def canonical_id(self):
        return self.id.ljust(64, "c")

    def key(self, *statements, grants=()):
        arn = f"arn:aws:kms:{REGION}:{self.id}:key/{uuid.uuid5(uuid.NAMESPACE_URL, self.name('key'))}"
        row_id = self.add("kms_keys", region=REGION, arn=arn, key_id=arn.partition("/")[2], tags={})
        if statements:
            self.add("kms_key_policies", row_id, region=REGION, key_arn=arn, policy=policy(*statements))
        for number, (grantee, operations, constraints) in enumerate(grants):
            cells = {"grantee_principal": grantee, "operations": operations, "constraints": constraints}
            self.add("kms_key_grants", row_id, region=REGION, key_arn=arn, grant_id=f"g{number}", **cells)
        return arn

    def queue(self, *statements, name=None, tags=None, body=None):
        arn = f"arn:aws:sqs:{REGION}:{self.id}:{name or self.name('queue')}"
        self.add(
            "sqs_queues", region=REGION, arn=arn, policy=policy(*statements) if statements else body, tags=tags or {}
        )
        return arn

    def topic(self, *statements):
        arn = f"arn:aws:sns:{REGION}:{self.id}:{self.name('topic')}"
        self.add("sns_topics", region=REGION, arn=arn, policy=policy(*statements, version="2008-10-17"), tags={})
        return arn


def unique_id(arn):
    return ("AROA" if ":role/" in arn else "AIDA") + uuid.uuid5(uuid.NAMESPACE_URL, arn).hex[:17].upper()


def verdicts(connection, resource, action, **options):
    named = "".join(f", {name} => %({name})s" for name in options)
    found = connection.execute(
        f"select principal, verdict from awsrel_who_can(%(resource)s, %(action)s{named})",
        {"resource": resource, "action": action} | options,
    ).fetchall()
    assert len(dict(found)) == len(found)
    return dict(found)
