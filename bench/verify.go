package main

import (
	_ "embed"
	"errors"
	"fmt"
)

//go:embed baseline.sql
var baselineSQL string

func verifySuite(t *table, dir string) error {
	for _, size := range []struct{ records, rounds int }{{100, 21}, {1_000_000, 9}, {10_000_000, 3}} {
		if err := writeDumps(dir, size.records); err != nil {
			return err
		}
		if err := t.compare(fmt.Sprintf("%d records", size.records), size.rounds, verify(dir, "`verify`", "received.jsonl"), duckDB(dir, baselineSQL)); err != nil {
			return err
		}
	}
	return nil
}

// writeDumps writes both sides in our own format.
func writeDumps(dir string, records int) error {
	return errors.Join(writeDump(dir, "sent.jsonl", records, asSent, jsonl), writeDump(dir, "received.jsonl", records, withFaults, jsonl))
}

// duckDB runs a script, which may start with a comment.
func duckDB(dir, script string) contender {
	return command("DuckDB", dir, 0, "duckdb", "-c", "\n"+script)
}

func verify(dir, name, received string) contender {
	return command(name, dir, 1, "bridgectl", "verify", "sent.jsonl", received)
}
