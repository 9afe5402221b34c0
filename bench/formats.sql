-- baseline.sql for another kind of received dump. The query that gives each message's ID header
-- and payload is filled in. DuckDB prints JSON anew as it reads it (1.50 becomes 1.5), so it counts
-- too many payloads as corrupted if they arrive in strings. It is spared the json() that would mend that.
SET threads = 2;
SET preserve_insertion_order = false;
WITH s AS MATERIALIZED (
  SELECT coalesce(headers."x-bridge.test-msg-id", payload->>'_tid') AS tid, hash(payload) AS h
  FROM read_json('sent.jsonl', format = 'newline_delimited',
                 columns = {headers: 'STRUCT("x-bridge.test-msg-id" VARCHAR)', payload: 'JSON'})
), r AS (
  SELECT coalesce(header, payload->>'_tid') AS tid, hash(payload) AS h
  FROM (%s) AS messages(header, payload)
)
SELECT count(*) FILTER (r.h IS NULL) AS missing,
       count(*) FILTER (s.h IS NULL) AS unexpected,
       count(s.h) - (SELECT count(*) FROM s) AS duplicated,
       count(*) FILTER (s.h <> r.h) AS corrupted
FROM s FULL JOIN r ON s.tid = r.tid;
