-- baseline.sql for payloads that arrive in a field of an envelope, whose name and type are filled in.
SET threads = 2;
SET preserve_insertion_order = false;
WITH s AS MATERIALIZED (
  SELECT coalesce(headers."x-bridge.test-msg-id", payload->>'_tid') AS tid, hash(payload) AS h
  FROM read_json('sent.jsonl', format = 'newline_delimited',
                 columns = {headers: 'STRUCT("x-bridge.test-msg-id" VARCHAR)', payload: 'JSON'})
), r AS (
  SELECT %[1]s->>'_tid' AS tid, hash(%[1]s) AS h
  FROM read_json('wrapped.jsonl', format = 'newline_delimited', columns = {%[1]s: '%[2]s'})
)
SELECT count(*) FILTER (r.h IS NULL) AS missing,
       count(*) FILTER (s.h IS NULL) AS unexpected,
       count(s.h) - (SELECT count(*) FROM s) AS duplicated,
       count(*) FILTER (s.h <> r.h) AS corrupted
FROM s FULL JOIN r ON s.tid = r.tid;
