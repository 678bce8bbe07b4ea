-- What `reach` and `exposed` know of the network. awsrel_pg/analyses/network/tables.py explains the columns, and
-- sql/functions/network/60_ranges.sql how addresses and ports are numbered.

create table awsrel_detail_net_rules (
    list bigint not null,
    position integer not null,
    action text not null,
    peers nummultirange,
    ports int4multirange,
    reference text,
    target text,
    summary text not null,
    primary key (list, position)
);

create table awsrel_detail_net_groups (
    like fact_columns,
    group_id text collate "C" not null,
    inbound bigint,
    outbound bigint
);
create index awsrel_detail_net_groups_by_id on awsrel_detail_net_groups (group_id);

create table awsrel_detail_net_acls (
    like fact_columns,
    acl_id text not null,
    vpc_id text collate "C" not null,
    subnets text[] not null,
    inbound bigint,
    outbound bigint
);
create index awsrel_detail_net_acls_by_vpc on awsrel_detail_net_acls (vpc_id);

create table awsrel_detail_net_route_tables (
    like fact_columns,
    route_table_id text not null,
    vpc_id text collate "C" not null,
    is_main boolean not null,
    is_for_ingress boolean not null,
    subnets text[] not null,
    routes bigint
);
create index awsrel_detail_net_route_tables_by_vpc on awsrel_detail_net_route_tables (vpc_id);

create table awsrel_detail_net_subnets (
    like fact_columns,
    subnet_id text collate "C" not null,
    vpc_id text not null,
    account text not null,
    zone text,
    zone_id text,
    addresses nummultirange not null,
    public_access_block text
);
create index awsrel_detail_net_subnets_by_id on awsrel_detail_net_subnets (subnet_id);
create index awsrel_detail_net_subnets_by_vpc on awsrel_detail_net_subnets (vpc_id);

create table awsrel_detail_net_attachments (
    like fact_columns,
    gateway_id text collate "C" not null,
    vpc_id text collate "C" not null,
    attachment_id text not null,
    fault text,
    subnets text[],
    passes_references boolean,
    keeps_zone boolean,
    is_seen_by_owner boolean not null
);
create index awsrel_detail_net_attachments_by_gateway on awsrel_detail_net_attachments (gateway_id);
create index awsrel_detail_net_attachments_by_vpc on awsrel_detail_net_attachments (vpc_id);

create table awsrel_detail_net_prefix_lists (
    like fact_columns,
    prefix_list_id text collate "C" not null,
    name text,
    addresses nummultirange not null,
    is_exact boolean not null
);
create index awsrel_detail_net_prefix_lists_by_id on awsrel_detail_net_prefix_lists (prefix_list_id);

create table awsrel_detail_net_settings (
    like fact_columns,
    subject text collate "C" not null,
    setting text not null,
    value text[] not null
);
create index awsrel_detail_net_settings_by_subject on awsrel_detail_net_settings (subject);

create table awsrel_detail_net_interfaces (
    like fact_columns,
    interface_id text collate "C" not null,
    owner text collate "C" not null,
    account text not null,
    region text not null,
    vpc_id text,
    subnet_id text,
    groups text[],
    address inet not null,
    public_address inet,
    is_public boolean,
    is_primary boolean not null,
    kind text not null,
    why_closed text
);
create index awsrel_detail_net_interfaces_by_id on awsrel_detail_net_interfaces (interface_id);
create index awsrel_detail_net_interfaces_by_owner on awsrel_detail_net_interfaces (owner);
create index awsrel_detail_net_interfaces_by_address on awsrel_detail_net_interfaces (address);
create index awsrel_detail_net_interfaces_by_public_address on awsrel_detail_net_interfaces (public_address)
    where public_address is not null;

create table awsrel_detail_net_hosts (
    like fact_columns,
    host text collate "C" not null,
    kind text not null,
    account text not null,
    region text not null,
    why_stopped text,
    ports int4multirange,
    why_closed text,
    doubt text,
    interfaces text collate "C",
    vpc_id text,
    subnets text[],
    subnet_group text,
    zone text,
    is_in_one_subnet boolean not null,
    groups text[],
    has_ipv6 boolean not null,
    public_families integer[],
    why_private text,
    part_of text collate "C",
    has_members boolean not null,
    invited text[]
);
create index awsrel_detail_net_hosts_by_host on awsrel_detail_net_hosts (host);
create index awsrel_detail_net_hosts_by_interfaces on awsrel_detail_net_hosts (interfaces) where interfaces is not null;
create index awsrel_detail_net_hosts_by_whole on awsrel_detail_net_hosts (part_of) where part_of is not null;

create table awsrel_detail_net_forwards (
    like fact_columns,
    source text collate "C" not null,
    target text collate "C",
    address inet,
    summary text,
    accepts int4multirange,
    sends int4multirange,
    clients nummultirange,
    delivery text,
    sender text,
    vpc_id text,
    family integer,
    authentication text,
    waf text,
    why_closed text,
    doubt text,
    if_unseen text[]
);
create index awsrel_detail_net_forwards_by_source on awsrel_detail_net_forwards (source);
create index awsrel_detail_net_forwards_by_target on awsrel_detail_net_forwards (target);
create index awsrel_detail_net_forwards_by_address on awsrel_detail_net_forwards (address) where address is not null;

-- These two hold catalog/network/exposure.toml.
create table awsrel_net_sensitive_ports (
    service text primary key,
    ports int4multirange not null
);

create table awsrel_net_entry_tables (
    position integer primary key,
    spellings text[] not null
);
