-- Flows, and passing them through lists of rules.
--
-- A flow is a set of connections: from any of its clients, to any of its ports at any of its servers. `reach` starts
-- with one port and `exposed` with all, and each setting on the way keeps the part that it lets through. So the two
-- questions share every function here, and neither costs more for a wider set.

create type awsrel_net_verdict as enum ('blocked', 'unknown', 'reachable');

-- What one setting does with the traffic.
create type awsrel_net_hop as (
    verdict awsrel_net_verdict,
    step text,  -- the kind of setting, such as `security group`
    id text,
    detail text,
    tables_to_sync text[]
);

create type awsrel_net_flow as (
    clients nummultirange,
    servers nummultirange,
    ports int4multirange,
    reply_ports int4multirange,  -- the clients' ports to which a reply can still get through
    verdict awsrel_net_verdict,  -- the worst of its hops'
    hops awsrel_net_hop[],
    subnet_id text  -- where its server is
);

-- One end of a connection, in one family of addresses.
create type awsrel_net_end as (
    label text,
    place text,  -- `vpc`, `internet`, or `outside` for a private network that is not synced
    family integer,
    addresses nummultirange,
    is_exact boolean,  -- It has all of those addresses, and not just one of them that no row gives.
    groups text[],  -- NULL if they are not known, and empty if nothing filters its traffic
    vpc_id text,
    subnet_id text,
    zone text,
    is_public boolean,  -- NULL if it is not known
    public_addresses nummultirange,
    is_primary boolean,
    is_candidate boolean,  -- Its host is in one of several subnets, and may not be in this one.
    is_client boolean
);

create type awsrel_net_rule as (
    peers nummultirange,  -- the addresses at the other end
    ports int4multirange,
    hop awsrel_net_hop,
    hop_if_narrow awsrel_net_hop  -- replaces `hop` for addresses that are few enough to be in a prefix list
);

-- What holds for the whole of one question.
create type awsrel_net_inquiry as (
    moment awsrel_moment,
    explains boolean,  -- Blocked flows go on, to find everything else that would block them.
    lacking jsonb,  -- Its keys are the tables that were not read, or lack a column.
    has_doubts boolean  -- Some tables may lack rows, in some accounts.
);

create function awsrel_net_inquire(moment awsrel_moment, explains boolean) returns awsrel_net_inquiry stable
return row(
    moment,
    explains,
    (select coalesce(jsonb_object_agg(table_name, reason), '{}') from awsrel_lacking('network')),
    awsrel_in_doubt(null, null, null, (moment).sync_group)
        or exists (select from awsrel_unread_rows(moment) where analysis = 'network')
);

create function awsrel_net_account(row_scope text) returns text immutable
return nullif(split_part(row_scope, E'\t', 3), '');

-- Those of some tables whose rows for an account and region may not all have been read. NULL if there are none.
create function awsrel_net_unseen(inquiry awsrel_net_inquiry, tables text[], account text, region text) returns text[]
language plpgsql stable as $$
begin
    if not (inquiry.has_doubts or inquiry.lacking ?| tables) then
        return null;
    end if;
    return (
        select array_agg(name)
        from unnest(tables) name
        where inquiry.lacking ? name or inquiry.has_doubts and (
            awsrel_in_doubt(name, account, region, (inquiry.moment).sync_group) or exists (
                select from awsrel_unread_rows(inquiry.moment) u
                where u.analysis = 'network' and u.row_table = name
                    and awsrel_net_account(u.row_scope) = account is not false
            )
        )
    );
end
$$;

create function awsrel_net_hop(
    verdict awsrel_net_verdict, step text, id text, detail text, tables_to_sync text[] default null
) returns awsrel_net_hop immutable
return row(verdict, step, id, detail, tables_to_sync);

create function awsrel_net_rule(
    peers nummultirange, ports int4multirange, hop awsrel_net_hop, hop_if_narrow awsrel_net_hop default null
) returns awsrel_net_rule immutable
return row(coalesce(peers, awsrel_net_family(null)), coalesce(ports, awsrel_net_ports(null)), hop, hop_if_narrow);

-- An end that is in no VPC. Unless it is exact, it also has groups that are not known.
create function awsrel_net_remote_end(label text, place text, addresses nummultirange, is_exact boolean)
returns awsrel_net_end
language plpgsql immutable as $$
declare
    remote awsrel_net_end;
begin
    remote.label := label;
    remote.place := place;
    remote.family := case when addresses && awsrel_net_family(4) then 4 else 6 end;
    remote.addresses := addresses;
    remote.is_exact := is_exact;
    remote.groups := case when is_exact or place = 'internet' then '{}'::text[] end;
    return remote;
end
$$;

-- A flow to servers whose addresses play no part.
create function awsrel_net_flow(clients nummultirange, ports int4multirange) returns awsrel_net_flow immutable
return row(clients, awsrel_net_family(null), ports, '{}', 'reachable', '{}', null);

-- The flow between two ends of one family, before any setting has had its say.
create function awsrel_net_start(clients nummultirange, server awsrel_net_end, ports int4multirange)
returns awsrel_net_flow[] immutable
return array[row(
    clients * awsrel_net_family((server).family),
    (server).addresses,
    ports - awsrel_net_ports(case (server).family when 4 then 58 else 1 end),  -- Each family has its own ICMP.
    awsrel_net_reply_ports(),
    'reachable',
    '{}',
    (server).subnet_id
)::awsrel_net_flow];

-- Adds a hop that treats all traffic alike.
create function awsrel_net_step(inquiry awsrel_net_inquiry, flows awsrel_net_flow[], hop awsrel_net_hop)
returns awsrel_net_flow[]
language plpgsql immutable as $$
declare
    flow awsrel_net_flow;
    stepped awsrel_net_flow[] := '{}';
begin
    if hop.verdict > 'blocked' or inquiry.explains then
        foreach flow in array flows loop
            flow.verdict := least(flow.verdict, hop.verdict);
            flow.hops := flow.hops || hop;
            stepped := stepped || flow;
        end loop;
    end if;
    return stepped;
end
$$;

-- The part of each flow that each rule lets through. The rules match the addresses of `peer`.
-- If none lets any of a flow through, it is blocked by the first rule that denies it, or else by `refusal`, whose
-- detail the traffic completes. With no `refusal`, a flow that no rule matches is dropped.
create function awsrel_net_filter(
    inquiry awsrel_net_inquiry, flows awsrel_net_flow[], rules awsrel_net_rule[], peer awsrel_net_end,
    refusal awsrel_net_hop, is_reply boolean default false
) returns awsrel_net_flow[]
language plpgsql stable as $$
declare
    passed awsrel_net_flow[] := '{}';
    flow awsrel_net_flow;
    parts awsrel_net_flow[];
    part awsrel_net_flow;
    peers nummultirange;
    matched nummultirange;
    rule awsrel_net_rule;
    hop awsrel_net_hop;
    denial awsrel_net_hop;
begin
    foreach flow in array flows loop
        peers := case when peer.is_client then flow.clients else flow.servers end;
        parts := '{}';
        denial := null;
        foreach rule in array rules loop
            continue when not (rule.peers && peers and rule.ports && case
                when is_reply then flow.reply_ports else flow.ports
            end);
            part := flow;
            if not is_reply then
                part.ports := flow.ports * rule.ports;
            elsif not rule.ports @> flow.reply_ports then
                part.reply_ports := flow.reply_ports * rule.ports;
                part.ports := flow.ports * awsrel_net_whole_protocols(part.reply_ports);
                continue when isempty(part.ports);
            end if;
            hop := rule.hop;
            matched := peers * rule.peers;
            if hop.verdict = 'blocked' then
                denial := case when denial.verdict is null then hop else denial end;
                continue;
            elsif (rule.hop_if_narrow).verdict is not null and not awsrel_net_is_wide(matched) then
                hop := rule.hop_if_narrow;
            elsif hop.verdict = 'reachable' and not peer.is_exact and not rule.peers @> peer.addresses
                and not (peer.place = 'internet' and awsrel_net_is_wide(matched))
            then
                hop.verdict := 'unknown';
                hop.detail := format('%s, and no row gives the address of %s', hop.detail, peer.label);
                hop.tables_to_sync := case when peer.place = 'vpc' then '{aws_ec2_network_interfaces}'::text[] end;
            end if;

            if peer.is_client then
                part.clients := matched;
            else
                part.servers := matched;
            end if;
            part.verdict := least(flow.verdict, hop.verdict);
            part.hops := flow.hops || hop;
            if hop.verdict = 'reachable' and matched = peers and part.ports = flow.ports
                and part.reply_ports = flow.reply_ports
            then
                parts := array[part];  -- No other rule can add to it.
                exit;
            end if;
            parts := parts || part;
        end loop;

        if is_reply and flow.ports && awsrel_net_unanswered_ports()
            and (parts[1]).ports is distinct from flow.ports
        then
            part := flow;
            part.ports := flow.ports * awsrel_net_unanswered_ports();
            parts := parts || part;
        end if;
        if parts = '{}' and inquiry.explains then
            if denial.verdict is null and refusal.verdict is not null then
                denial := refusal;
                denial.detail := format(
                    refusal.detail, awsrel_net_describe_ports(flow.ports), awsrel_net_describe_addresses(peers)
                );
            end if;
            if denial.verdict is not null then
                parts := awsrel_net_step(inquiry, array[flow], denial);
            end if;
        end if;
        passed := passed || parts;
    end loop;
    return passed;
end
$$;
