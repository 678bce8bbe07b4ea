-- Makes values read the same on every server, and bounds our waits. All of it ends with the transaction.
set local standard_conforming_strings = on;
set local quote_all_identifiers = off;
set local timezone = 'UTC';
set local datestyle = 'ISO';
set local intervalstyle = 'postgres';
set local bytea_output = 'hex';
set local extra_float_digits = 1;
set local row_security = off;
set local statement_timeout = 0;
set local idle_in_transaction_session_timeout = 0;
set local jit = off;

-- If our machine vanishes, the server frees our locks in two minutes rather than two hours.
set local tcp_keepalives_idle = 60;
set local tcp_keepalives_interval = 10;
set local tcp_keepalives_count = 6;

select set_config(name, value, true)
from (
    values
        ('lock_timeout', '30s', current_setting('lock_timeout') = '0'),
        -- Stops a statement whose client was killed. Not every platform has it.
        ('client_connection_check_interval', '250ms', version() like '%linux%'),
        -- PostgreSQL 17 and later.
        ('transaction_timeout', '0', current_setting('transaction_timeout', true) <> '0')
) settings (name, value, applies)
where applies
