package main

import (
	_ "embed"
	"fmt"
	"os"
	"path/filepath"
	"strings"
)

//go:embed formats.sql
var formatsSQL string

// toolDumps have, for formats.sql, the query that reads each from the file "other".
var toolDumps = []struct {
	name   string
	format format
	query  string
}{
	{"kcat", kcat, `
		SELECT headers[list_position(headers, 'x-bridge.test-msg-id') + 1], payload
		FROM read_json('other', format = 'newline_delimited', columns = {headers: 'VARCHAR[]', payload: 'VARCHAR'})`},
	{"RabbitMQ", rabbitMQ, `
		SELECT m.properties.headers."x-bridge.test-msg-id", m.payload
		FROM (SELECT unnest(reply) AS m FROM read_json('other', format = 'unstructured', records = false,
		  columns = {reply: 'STRUCT(properties STRUCT(headers STRUCT("x-bridge.test-msg-id" VARCHAR)), payload VARCHAR)[]'}))`},
	{"the AWS CLI", awsCLI, `
		SELECT m.MessageAttributes."x-bridge.test-msg-id".StringValue, m.Body
		FROM (SELECT unnest(Messages) AS m FROM read_json('other', format = 'unstructured',
		  columns = {Messages: 'STRUCT(MessageAttributes STRUCT("x-bridge.test-msg-id" STRUCT(StringValue VARCHAR)), Body VARCHAR)[]'}))`},
}

// formatsSuite times dumps that come through pipes, in gzip, and from other tools.
func formatsSuite(t *table, dir string) error {
	const records, rounds = 1_000_000, 5
	if err := writeDumps(dir, records); err != nil {
		return err
	}

	piped := func(name string, status int, argv ...string) contender {
		const script = `exec "$@" 3< <(cat sent.jsonl) 4< <(cat received.jsonl)`
		return command(name, dir, status, append([]string{"bash", "-c", script, "bash"}, argv...)...)
	}
	fromPipes := strings.NewReplacer("sent.jsonl", "/dev/fd/3", "received.jsonl", "/dev/fd/4").Replace(baselineSQL)
	ours, theirs := piped("`verify`", 1, "bridgectl", "verify", "/dev/fd/3", "/dev/fd/4"), piped("DuckDB", 0, "duckdb", "-c", "\n"+fromPipes)
	if err := t.compare(fmt.Sprintf("%d records, both from pipes", records), rounds, ours, theirs); err != nil {
		return err
	}

	if _, err := command("", dir, 0, "gzip", "-1k", "sent.jsonl", "received.jsonl").run(); err != nil {
		return err
	}
	ours = command("`verify`", dir, 1, "bridgectl", "verify", "sent.jsonl.gz", "received.jsonl.gz")
	theirs = duckDB(dir, strings.ReplaceAll(baselineSQL, ".jsonl", ".jsonl.gz"))
	if err := t.compare(fmt.Sprintf("%d records, both in gzip", records), rounds, ours, theirs); err != nil {
		return err
	}

	for _, tool := range toolDumps {
		if err := writeDump(dir, "other", records, withFaults, tool.format); err != nil {
			return err
		}
		info, err := os.Stat(filepath.Join(dir, "other"))
		if err != nil {
			return err
		}
		input := fmt.Sprintf("%d records from %s, %s", records, tool.name, megabytes(info.Size()))
		if err := t.compare(input, rounds, verify(dir, "`verify`", "other"), duckDB(dir, fmt.Sprintf(formatsSQL, tool.query))); err != nil {
			return err
		}
	}
	return nil
}
