package main

import (
	_ "embed"
	"errors"
	"fmt"
	"os"
	"path/filepath"
)

//go:embed baseline.sql
var baselineSQL string

func verifySuite(t *table, dir string) error {
	for _, size := range []struct{ records, rounds int }{{100, 21}, {1_000_000, 9}, {10_000_000, 1}} {
		if err := errors.Join(writeDump(dir, "sent.jsonl", size.records, asSent, jsonl), writeDump(dir, "received.jsonl", size.records, withFaults, jsonl)); err != nil {
			return err
		}
		duckdb := command("DuckDB", dir, 0, "duckdb", "-c", "\n"+baselineSQL)
		if err := t.compare(fmt.Sprintf("%d records", size.records), size.rounds, verify(dir, "`verify`", "received.jsonl"), duckdb); err != nil {
			return err
		}
	}
	return nil
}

// formatsSuite times the other kinds of RECEIVED beside the main case.
func formatsSuite(t *table, dir string) error {
	const records = 1_000_000
	if err := errors.Join(writeDump(dir, "sent.jsonl", records, asSent, jsonl), writeDump(dir, "received.jsonl", records, withFaults, jsonl)); err != nil {
		return err
	}
	info, err := os.Stat(filepath.Join(dir, "received.jsonl"))
	if err != nil {
		return err
	}
	plain := verify(dir, "our JSON Lines, "+megabytes(info.Size()), "received.jsonl")
	for _, shell := range []struct{ name, prepare, run string }{
		{"both from pipes", "true", "bridgectl verify <(cat sent.jsonl) <(cat received.jsonl)"},
		{"both in gzip", "gzip -1k sent.jsonl received.jsonl", "bridgectl verify sent.jsonl.gz received.jsonl.gz"},
	} {
		if _, err := command("", dir, 0, "bash", "-c", shell.prepare).run(); err != nil {
			return err
		}
		if err := t.compare(shell.name, 3, command("`verify`", dir, 1, "bash", "-c", shell.run), plain); err != nil {
			return err
		}
	}
	for _, c := range []struct {
		name    string
		traffic traffic
		format  format
	}{
		{"keys reordered", withKeysReordered, jsonl},
		{"bare payloads", withFaults, bare},
		{"`mosquitto_sub -v`", withFaults, mosquittoVerbose},
		{"`mosquitto_sub -F %j`", withFaults, mosquittoText},
		{"`mosquitto_sub -F %J`", withFaults, mosquittoJSON},
		{"kcat", withFaults, kcat},
		{"RabbitMQ", withFaults, rabbitMQ},
		{"AWS CLI", withFaults, awsCLI},
	} {
		if err := writeDump(dir, "other", records, c.traffic, c.format); err != nil {
			return err
		}
		info, err := os.Stat(filepath.Join(dir, "other"))
		if err != nil {
			return err
		}
		if err := t.compare(fmt.Sprintf("%s, %s", c.name, megabytes(info.Size())), 3, verify(dir, "`verify`", "other"), plain); err != nil {
			return err
		}
	}
	return nil
}

func verify(dir, name, received string) contender {
	return command(name, dir, 1, "bridgectl", "verify", "sent.jsonl", received)
}
