-- What verify does for a CSV export, less order and the list of offenders.
SET threads = 2;
SET preserve_insertion_order = false;
SET VARIABLE types = {_tid: 'VARCHAR', "order": 'BIGINT', price: 'DOUBLE', rack: 'BIGINT', paid: 'BOOLEAN', note: 'VARCHAR'};
WITH s AS MATERIALIZED (
       SELECT _tid AS tid, hash("order", price, rack, paid, note) AS h
       FROM read_json('sent.jsonl', format = 'newline_delimited', columns = getvariable('types'))),
     r AS (
       SELECT _tid AS tid, hash("order", price, rack, paid, note) AS h
       FROM read_csv('received.csv', auto_detect = false, header = true, columns = getvariable('types')))
SELECT count(*) FILTER (r.h IS NULL) AS missing,
       count(*) FILTER (s.h IS NULL) AS unexpected,
       count(s.h) - (SELECT count(*) FROM s) AS duplicated,
       count(*) FILTER (s.h <> r.h) AS corrupted
FROM s FULL JOIN r ON s.tid = r.tid;
