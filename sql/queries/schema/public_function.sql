-- A public function. It holds no logic, so an upgrade can keep it in place while all behind it changes.
-- BEGIN ATOMIC binds both calls for good, so they follow the schema if it is renamed.
create or replace function {name}({arguments}) returns {result} {volatility}
set search_path = pg_catalog set jit = off set standard_conforming_strings = on
begin atomic
    select awsrel_enter_schema();
    select * from {body}({parameters});
end;

comment on function {name}({argument_types}) is {comment}
