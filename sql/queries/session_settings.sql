-- Makes values read the same on every server, and bounds our lock waits. All of it ends with the transaction.
set local timezone = 'UTC';
set local datestyle = 'ISO';
set local intervalstyle = 'postgres';
set local bytea_output = 'hex';
set local extra_float_digits = 1;
set local row_security = off;
set local lock_timeout = '30s';
set local statement_timeout = 0;
set local idle_in_transaction_session_timeout = 0;
set local jit = off
