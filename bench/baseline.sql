-- What DuckDB can do of verify's job: four counts, with payloads compared as text.
SET threads = 2;
SET preserve_insertion_order = false;
CREATE MACRO dump(f) AS TABLE
  SELECT coalesce(headers."x-bridge.test-msg-id", payload->>'_tid') AS tid, hash(payload) AS h
  FROM read_json(f, format = 'newline_delimited',
                 columns = {headers: 'STRUCT("x-bridge.test-msg-id" VARCHAR)', payload: 'JSON'});
WITH s AS MATERIALIZED (FROM dump('sent.jsonl'))
SELECT count(*) FILTER (r.h IS NULL) AS missing,
       count(*) FILTER (s.h IS NULL) AS unexpected,
       count(s.h) - (SELECT count(*) FROM s) AS duplicated,
       count(*) FILTER (s.h <> r.h) AS corrupted
FROM s FULL JOIN dump('received.jsonl') r ON s.tid = r.tid;
