-- Locks one synced table until the savepoint is rolled back, and checks that it is still the snapshot's.
-- A sync's ALTER or DROP waits for this lock, so the server must not let a stopped client keep it: whether the
-- server is then waiting for the next statement, or for room to send rows.
savepoint reading;
set local idle_in_transaction_session_timeout = {stall};
set local tcp_user_timeout = {stall};
lock table {table} in access share mode;
select {unchanged}
