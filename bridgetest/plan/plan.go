// Package plan turns the flags of a test, and its scenario if it has one, into a run.
package plan

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"strings"
	"time"

	"github.com/spf13/pflag"

	"github.com/bridgectl/bridgectl/bridgetest/ends"
	"github.com/bridgectl/bridgectl/bridgetest/flags"
	"github.com/bridgectl/bridgectl/bridgetest/history"
	"github.com/bridgectl/bridgectl/bridgetest/scenario"
	"github.com/bridgectl/bridgectl/bridgetest/traffic"
	"github.com/bridgectl/bridgectl/bridgetest/trial"
	"github.com/bridgectl/bridgectl/internal/display"
	"github.com/bridgectl/bridgectl/internal/flagvalue"
	"github.com/bridgectl/bridgectl/internal/urltext"
	"github.com/bridgectl/bridgectl/testcontent"
	"github.com/bridgectl/bridgectl/transport"
	"github.com/bridgectl/bridgectl/transport/http"
	"github.com/bridgectl/bridgectl/transport/open"
)

// A Plan is what a test is asked to do. It runs once.
type Plan struct {
	// Scenario is the path of a file that sets what the flags leave unset, or is empty.
	Scenario string
	// Self is the program that a scenario's "bridgectl" runs. If it is empty, that is looked up in PATH.
	Self    string
	Console flags.Console
	Checks  flags.Checks

	set           *pflag.FlagSet
	traffic       flags.Traffic
	patience      ends.Patience
	send, receive string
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
	f.StringVar(&p.send, "send", "", "the `URL` at which messages go into the bridge")
	f.StringVar(&p.receive, "receive", "", "the `URL` at which messages come out of the bridge")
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
		s, err = scenario.Load(p.Scenario, scenario.Options{Clock: p.patience.Clock, Work: string(work), Self: p.Self, Settings: settings(p.set, filepath.Dir(p.Scenario))})
		if err != nil {
			return test, err
		}
	}
	if p.send == "" || p.receive == "" {
		return test, errors.New("give both --send and --receive, or a scenario that has send and receive")
	}
	dumps := []string{work.path(history.SentFile), work.path(history.ReceivedFile), work.path(history.IgnoredFile)}
	if err := cmp.Or(flags.Apart(p.send, dumps...), flags.Apart(p.receive, dumps...)); err != nil {
		return test, err
	}
	for i, header := range p.Checks.Headers {
		p.Checks.Headers[i], _ = p.traffic.AddHeader(header)
	}
	if err := p.Checks.Validate(); err != nil {
		return test, err
	}
	if h, f := p.Checks.TIDHeader, p.Checks.TIDField; h != "" && !strings.EqualFold(h, testcontent.TIDHeader) || f != "" && f != testcontent.TIDField {
		return test, fmt.Errorf("test tags its own traffic, so a TID can only be in the header %s or the field %s", testcontent.TIDHeader, testcontent.TIDField)
	}

	sending, err := p.traffic.Sending(ctx, p.Console, p.send, p.patience)
	if err != nil {
		return test, err
	}
	_, direct := sending.To.(*http.Sender)
	test = trial.Test{
		Patience: p.patience, Traffic: sending.Traffic, To: traffic.Sources{sending.To}, Branches: []trial.Branch{{Checks: p.Checks.Options}}, ProbesOwed: direct,
		Window: p.window, Stage: s.Stage, Faults: s.Faults, ProgressEvery: 100 * time.Millisecond,
	}
	if test.Branches[0].From, err = open.Receiver(p.receive, p.Console.Transports()); err != nil {
		return test, fmt.Errorf("%s: %w", urltext.Show(p.receive), err)
	}
	if n := len(s.Faults); n > 0 && s.Faults[n-1].After > test.Count {
		return test, fmt.Errorf("%s would begin after %d sent, and the count is only %d", s.Faults[n-1].Name, s.Faults[n-1].After, test.Count)
	}
	feeds := transport.CapabilitiesOf(sending.To).Address.Feeds(transport.CapabilitiesOf(test.Branches[0].From).Address)
	if feeds != nil && feeds(test.Subject) {
		fmt.Fprintln(p.Console.Notes, "Note: what is sent reaches the receiving URL directly, so a pass says nothing of a bridge.")
	}
	test.Progress = func(c trial.Counts) {
		display.ShowProgress(p.Console.Notes, fmt.Sprintf("%s sent, %s arrived", display.Number(c.Sent()), display.Number(c.Arrived)))
	}
	return test, nil
}
