-- The catalog's other spellings of a resource, the user's rules included, as the last run had them.
create table awsrel_name_forms (
    position integer primary key,  -- of the forms that match one ARN, the first is the most exact
    applies_to text not null,  -- arn, url or name
    scope text not null,  -- the ARN's service, or the URL's scheme if its host is a name and not a domain
    needle text not null,  -- what the text must hold, which saves compiling most patterns
    pattern text collate "C" not null,  -- for the whole ARN or name, or the URL's host
    path_pattern text collate "C" not null,  -- for the start of the URL's path, or ''
    -- The next three are templates over the groups of both patterns. awsrel_fill has their format.
    spelling jsonb not null,  -- the ARN or alias to look up
    account jsonb,
    region jsonb,
    tables text[] not null,
    is_caseless boolean not null,
    source_hash text not null  -- of the catalog and the version that gave all these rows
);
