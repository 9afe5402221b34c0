// Bench times each feature of bridgectl beside its peer, in one run, and
// prints a Markdown table. Run it with "make bench", which builds the programs
// and puts them on PATH. Its arguments name the suites to run.
package main

import (
	"errors"
	"fmt"
	"os"
	"slices"
)

// A suite measures one area, with dir for its inputs.
type suite struct {
	name string
	run  func(t *table, dir string) error
}

var suites = []suite{
	{"audit", auditSuite},
	{"adopt", adoptSuite},
	{"fix", fixSuite},
	{"verify", verifySuite},
	{"unwrap", unwrapSuite},
	{"formats", formatsSuite},
	{"csv", csvSuite},
	{"assert", assertSuite},
	{"inprocess", inProcessSuite},
	{"http", httpSuite},
	{"mqtt", mqttSuite},
	{"amqp", amqpSuite},
	{"kafka", kafkaSuite},
	{"nats", natsSuite},
	{"tester", testerSuite},
	{"outbox", outboxSuite},
	{"backlog", backlogSuite},
	{"streams", streamsSuite},
	{"startup", startupSuite},
	{"mutation", mutationSuite}, // last, as it prints a table of its own
}

func main() {
	if err := run(os.Args[1:]); err != nil {
		fmt.Fprintln(os.Stderr, "bench:", err)
		os.Exit(1)
	}
}

func run(names []string) error {
	for _, name := range names {
		if !slices.ContainsFunc(suites, func(s suite) bool { return s.name == name }) {
			return fmt.Errorf("no suite is named %q", name)
		}
	}
	t := &table{w: os.Stdout}
	for _, s := range suites {
		if len(names) > 0 && !slices.Contains(names, s.name) {
			continue
		}
		dir, err := os.MkdirTemp("", "bridgectl-bench-")
		if err != nil {
			return err
		}
		if err := errors.Join(s.run(t, dir), os.RemoveAll(dir)); err != nil {
			return fmt.Errorf("%s: %w", s.name, err)
		}
	}
	return nil
}
