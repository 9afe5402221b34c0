// Package plan turns the flags of a test, and its scenario if it has one, into a run.
package plan

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/spf13/pflag"

	"github.com/bridgectl/bridgectl/bridgetest/ends"
	"github.com/bridgectl/bridgectl/bridgetest/flags"
	"github.com/bridgectl/bridgectl/bridgetest/history"
	"github.com/bridgectl/bridgectl/bridgetest/scenario"
	"github.com/bridgectl/bridgectl/bridgetest/trial"
	"github.com/bridgectl/bridgectl/internal/display"
	"github.com/bridgectl/bridgectl/internal/flagvalue"
)

// A Plan is what a test is asked to do. It runs once.
type Plan struct {
	// Scenario is the path of a file that sets what the flags leave unset, or is empty.
	Scenario string
	// Self is the program that a scenario's "bridgectl" runs. If it is empty, that is looked up in PATH.
	Self    string
	Console flags.Console
	Checks  flags.Checks
	// Adjust, if set, sees the test before it runs, and may change it or end it with an error.
	Adjust func(*trial.Test, *scenario.Scenario) error

	set           *pflag.FlagSet
	traffic       flags.Traffic
	patience      ends.Patience
	send, receive []string
	branches      []*branch
	window        int
}

// New returns a plan that a set of flags fills in.
func New(f *pflag.FlagSet) *Plan {
	p := &Plan{set: pflag.NewFlagSet("test", pflag.ContinueOnError), patience: ends.Default(), window: trial.DefaultWindow}
	p.register(p.set)
	f.AddFlagSet(p.set)
	return p
}

func (p *Plan) register(f *pflag.FlagSet) {
	p.traffic.Register(f)
	p.Checks.Register(f)
	f.Lookup("header").Usage = "fail unless the header `NAME` survives; NAME=VALUE also sends it (repeatable)"
	f.StringArrayVar(&p.send, "send", nil, "a `URL` at which messages go into the bridge; several take turns (repeatable)")
	f.StringArrayVar(&p.receive, "receive", nil, "a `URL` at which every message must come out of the bridge (repeatable)")
	f.Func("window", fmt.Sprintf("let at most `N` messages be on their way (default %d)", p.window), func(text string) (err error) {
		p.window, err = flags.ParseCount(text)
		return err
	})
	f.Var((*flagvalue.Duration)(&p.patience.Quiet), "quiet", "how long to wait for late duplicates once every message has arrived")
	f.Var((*flagvalue.Duration)(&p.patience.Timeout), "timeout", "how long to wait for a connection, the probe, the answer to a send, or the next missing message")
}

// Run runs the test, and writes its history to a folder. After an error, nothing is known of the bridge.
func (p *Plan) Run(ctx context.Context, work Work) error {
	defer p.traffic.Close()
	test, err := p.prepare(ctx, work)
	if err != nil {
		return err
	}
	defer display.ClearProgress(p.Console.Notes)
	return test.Run(ctx, history.Folder(work))
}

func (p *Plan) prepare(ctx context.Context, work Work) (test trial.Test, err error) {
	s := new(scenario.Scenario)
	if p.Scenario != "" {
		if strings.Contains(p.Scenario, "://") {
			return test, errors.New("the argument is a scenario file; give URLs with --send and --receive")
		}
		s, err = scenario.Load(p.Scenario, scenario.Options{
			Clock: p.patience.Clock, Work: string(work), Self: p.Self, Settings: settings(p.set),
			Branch: p.scenarioBranch,
		})
		if err != nil {
			return test, err
		}
	}
	p.chooseBranches()
	if len(p.send) == 0 || len(p.branches) == 0 {
		return test, errors.New("give both --send and --receive, or a scenario that has send and receive")
	}
	if err := cmp.Or(p.apart(work), p.completeChecks()); err != nil {
		return test, err
	}
	if len(s.Faults) == 0 && p.Adjust == nil && slices.ContainsFunc(p.branches, func(b *branch) bool { return b.checks.MaxRecovery > 0 }) {
		return test, errors.New("--max-recovery could not fail, since the test has no fault to recover from")
	}

	sources, shared, err := p.openSources(ctx)
	if err != nil {
		return test, err
	}
	test = trial.Test{
		Scenario: p.Scenario, Patience: p.patience, Traffic: shared, To: sources, ProbesOwed: allDirect(sources),
		Window: p.window, Stage: s.Stage, Faults: s.Faults, ProgressEvery: 100 * time.Millisecond,
	}
	if test.Branches, err = p.openBranches(sources); err != nil {
		return test, err
	}
	if err := p.fitKeys(&test); err != nil {
		return test, err
	}
	if n := len(s.Faults); n > 0 && s.Faults[n-1].After > test.Count {
		return test, fmt.Errorf("%s would begin after %d sent, and the count is only %d", s.Faults[n-1].Name, s.Faults[n-1].After, test.Count)
	}
	if bypassed(test) {
		fmt.Fprintln(p.Console.Notes, "Note: what is sent reaches the receiving URL directly, so a pass says nothing of a bridge.")
	}
	test.Progress = func(c trial.Counts) {
		display.ShowProgress(p.Console.Notes, fmt.Sprintf("%s sent, %s arrived", display.Number(c.Sent()), display.Number(c.Arrived)))
	}
	if p.Adjust != nil {
		err = p.Adjust(&test, s)
	}
	return test, err
}

// URLs returns those of the test's sources and branches, once the scenario has been read.
func (p *Plan) URLs() (send, receive []string) {
	for _, b := range p.branches {
		receive = append(receive, b.url)
	}
	return p.send, receive
}

// apart fails if a URL names one of the history's own dumps.
func (p *Plan) apart(work Work) error {
	dumps := history.Dumps(len(p.branches))
	for i, name := range dumps {
		dumps[i] = work.path(name)
	}
	send, receive := p.URLs()
	for _, url := range slices.Concat(send, receive) {
		if err := flags.Apart(url, dumps...); err != nil {
			return err
		}
	}
	return nil
}
