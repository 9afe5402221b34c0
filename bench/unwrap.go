package main

import (
	"bufio"
	"fmt"
	"time"
)

// unwrapSuite times payloads that arrive inside an envelope, as JSON and as a string.
func unwrapSuite(t *table, dir string) error {
	const records = 1_000_000
	if err := writeDump(dir, "sent.jsonl", records, asSent, jsonl); err != nil {
		return err
	}
	for _, c := range []struct {
		name, field, column string
		format              format
	}{
		{"CloudEvents", "data", "JSON", cloudEvent},
		{"in a string", "log", "VARCHAR", inString},
	} {
		if err := writeDump(dir, "wrapped.jsonl", records, withFaults, c.format); err != nil {
			return err
		}
		ours := command("`verify --unwrap field:"+c.field+"`", dir, 1, "bridgectl", "verify", "sent.jsonl", "wrapped.jsonl", "--unwrap", "field:"+c.field)
		query := fmt.Sprintf("SELECT NULL, %[1]s FROM read_json('wrapped.jsonl', format = 'newline_delimited', columns = {%[1]s: '%[2]s'})", c.field, c.column)
		duckdb := duckDB(dir, fmt.Sprintf(formatsSQL, query))
		if err := t.compare(fmt.Sprintf("%d records, %s", records, c.name), 9, ours, duckdb); err != nil {
			return err
		}
	}
	return nil
}

func cloudEvent(w *bufio.Writer, m message) {
	fmt.Fprintf(w, `{"specversion":"1.0","id":%q,"source":"/edge","type":"order","time":%q,"data":%s}`+"\n", m.tid, m.at.Format(time.RFC3339Nano), m.payload())
}

func inString(w *bufio.Writer, m message) {
	fmt.Fprintf(w, `{"log":%q,"stream":"stdout","time":%q}`+"\n", m.payload(), m.at.Format(time.RFC3339Nano))
}
