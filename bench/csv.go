package main

import (
	"bufio"
	_ "embed"
	"errors"
	"fmt"
	"strings"
)

//go:embed csv.sql
var csvSQL string

// csvSuite compares flat payloads with a table that was exported as CSV.
func csvSuite(t *table, dir string) error {
	const records = 1_000_000
	if err := errors.Join(writeDump(dir, "sent.jsonl", records, flat(asSent), bare), writeDump(dir, "received.csv", records, flat(withFaults), csvRows())); err != nil {
		return err
	}
	return t.compare(fmt.Sprintf("%d rows of CSV", records), 9, verify(dir, "`verify`", "received.csv"), duckDB(dir, csvSQL))
}

// flat puts two scalars in place of a message's nested object.
func flat(nested traffic) traffic {
	return func(i int) (flat []message) {
		for _, m := range nested(i) {
			n := len(m.members[1])
			m.members = []string{m.members[0], m.members[1], m.members[2], fmt.Sprint(`"rack":`, n), fmt.Sprint(`"paid":`, n%2 == 0), m.members[4]}
			flat = append(flat, m)
		}
		return flat
	}
}

// csvRows writes a header row, and then each message's values. None needs quotes.
func csvRows() format {
	headed := false
	return func(w *bufio.Writer, m message) {
		var names, cells []string
		for _, member := range m.members {
			name, value, _ := strings.Cut(strings.ReplaceAll(member, `"`, ""), ":")
			names = append(names, name)
			cells = append(cells, value)
		}
		if !headed {
			fmt.Fprintln(w, strings.Join(names, ","))
			headed = true
		}
		fmt.Fprintln(w, strings.Join(cells, ","))
	}
}
