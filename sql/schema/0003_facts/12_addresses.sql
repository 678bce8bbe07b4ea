-- Addresses, host names, network interfaces, states and account names. catalog/questions/addresses.toml explains the kinds.

create table awsrel_addresses (
    like fact_columns,
    address inet not null,
    kind text not null,  -- private, public, range or record
    vpc_id text,  -- a private address means something only within its VPC
    interface_id text
);
create index awsrel_addresses_by_address on awsrel_addresses using spgist (address);

create table awsrel_host_names (
    like fact_columns,
    host text collate "C" not null,  -- in lower case, with no final dot
    kind text not null,  -- record, machine or served
    record_type text,
    zone_id uuid,  -- the _cq_id of a record's hosted zone
    vpc_id text
);
create index awsrel_host_names_by_host on awsrel_host_names (host);

create table awsrel_interfaces (
    like fact_columns,
    interface_id text,
    placement text,  -- its service, subnet and security groups, where nothing else says whose it is
    is_managed boolean not null  -- a service made it, and so wrote its description
);
create index awsrel_interfaces_by_id on awsrel_interfaces (interface_id);
create index awsrel_interfaces_by_placement on awsrel_interfaces (placement) where placement is not null;

-- What a row says of the interfaces that it owns.
create table awsrel_interface_claims (
    like fact_columns,
    claim text not null,  -- an interface's id or placement
    field text not null,
    is_certain boolean not null
);
create index awsrel_interface_claims_by_claim on awsrel_interface_claims (claim);

create table awsrel_states (
    like fact_columns,
    state text not null
);

create table awsrel_account_names (
    like fact_columns,
    account text not null,
    name text not null,
    rank integer not null  -- of its source; the lowest is best
);
create index awsrel_account_names_by_account on awsrel_account_names (account);
