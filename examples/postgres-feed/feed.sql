-- Queues every change to a table, in the transaction that makes it. feed.mjs sends the queue on.
-- Run this file once, and then for each table: select stillholds_follow('orders', 'id');

begin;
-- The functions keep this path. With pg_temp last, no temporary table can stand in for the queue.
select set_config('search_path', format('%I, pg_temp', current_schema()), true);

create table if not exists stillholds_changes (
  -- Changes to one row wait for each other's commit, so for one key a higher id is a later change.
  id bigint generated always as identity primary key,
  key text not null,
  -- Null if the row is gone.
  value jsonb
);
create index if not exists stillholds_changes_key on stillholds_changes (key, id);

-- It runs as its owner, so writers need no right to the queue, and in UTC, so that all give one value.
create or replace function stillholds_queue() returns trigger
language plpgsql security definer set search_path from current set timezone = 'UTC' as $$
declare
  prefix text := tg_argv[0];
  key_column text := tg_argv[1];
  was jsonb := to_jsonb(old);
  becomes jsonb := to_jsonb(new);
begin
  if tg_op = 'TRUNCATE' then
    execute format(
      'insert into stillholds_changes (key) select $1 || (to_jsonb(t.*) ->> $2) from %s t', tg_relid::regclass
    ) using prefix, key_column;
  elsif was is distinct from becomes then
    if was is not null and was ->> key_column is distinct from becomes ->> key_column then
      insert into stillholds_changes (key) values (prefix || (was ->> key_column));
    end if;
    if becomes is not null then
      insert into stillholds_changes (key, value) values (prefix || (becomes ->> key_column), becomes);
    end if;
  end if;
  return null;
end $$;
revoke execute on function stillholds_queue from public;

-- Follows a table by a column that is unique and not null. A row's key is TABLE:VALUE, as in orders:42.
create or replace function stillholds_follow(followed regclass, key_column name) returns void
language plpgsql set search_path from current set timezone = 'UTC' as $$
declare
  prefix text := followed::text || ':';
begin
  -- An older snapshot would miss rows that were written just before the triggers were made.
  if current_setting('transaction_isolation') <> 'read committed' then
    raise 'Call stillholds_follow at the isolation level read committed.';
  end if;
  if not exists (
    select from pg_index join pg_attribute on attrelid = indrelid and attnum = indkey[0]
    where indrelid = followed and attname = key_column and attnotnull
      and indisunique and indimmediate and indnkeyatts = 1 and indpred is null
  ) then
    raise '% needs a column % that is unique and not null.', followed, key_column;
  end if;
  -- The first of these makes writers wait until the last has been committed.
  execute format(
    'create or replace trigger stillholds_rows after insert or update or delete on %s
     for each row execute function stillholds_queue(%L, %L)', followed, prefix, key_column);
  execute format(
    'create or replace trigger stillholds_truncate before truncate on %s
     execute function stillholds_queue(%L, %L)', followed, prefix, key_column);
  -- Otherwise they would not fire for replication, or for a bulk load that turns triggers off that way.
  execute format(
    'alter table %s enable always trigger stillholds_rows, enable always trigger stillholds_truncate', followed);
  execute format(
    'insert into stillholds_changes (key, value) select $1 || (to_jsonb(t.*) ->> $2), to_jsonb(t.*) from %s t', followed
  ) using prefix, key_column;
end $$;
commit;
