package plan

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/pflag"

	"github.com/bridgectl/bridgectl/bridgetest/flags"
	"github.com/bridgectl/bridgectl/bridgetest/scenario"
	"github.com/bridgectl/bridgectl/bridgetest/trial"
	"github.com/bridgectl/bridgectl/internal/urltext"
	"github.com/bridgectl/bridgectl/testcontent"
	"github.com/bridgectl/bridgectl/transport"
	"github.com/bridgectl/bridgectl/transport/open"
)

// A branch is a URL to receive at, with what is expected there.
type branch struct {
	name, url string
	checks    flags.Checks
}

// scenarioBranch adds a branch that a scenario describes, and returns its keys. Each
// replaces the scenario's own value for that branch, and gives way to the command line.
func (p *Plan) scenarioBranch() (keys map[string]scenario.Setting, check func() error) {
	b := new(branch)
	set := pflag.NewFlagSet("receive", pflag.ContinueOnError)
	b.checks.Register(set)
	b.checks.Options = p.Checks.Options
	set.VisitAll(func(f *pflag.Flag) { f.Changed = p.set.Changed(f.Name) })
	p.branches = append(p.branches, b)

	keys = settings(set)
	delete(keys, "format") // a run has one report
	keys["name"] = scenario.Setting{Set: func(name string) error {
		b.name = name
		return nil
	}}
	keys["url"] = scenario.Setting{Set: func(url string) error {
		b.url = url
		_, err := open.Receiver(url, open.Options{Ephemeral: true})
		return err
	}}
	return keys, func() error {
		if p.Checks.Validate() != nil {
			return nil //nolint:nilerr // that is not this entry's fault, and is reported once, later
		}
		return b.checks.Validate()
	}
}

// chooseBranches lets the URLs of the command line stand in for a scenario's branches.
func (p *Plan) chooseBranches() {
	if len(p.receive) == 0 {
		return
	}
	p.branches = nil
	for _, url := range p.receive {
		p.branches = append(p.branches, &branch{urltext.Show(url), url, p.Checks})
	}
}

// completeChecks has the traffic carry the headers that the branches expect, and refuses
// checks that a test cannot make.
func (p *Plan) completeChecks() error {
	sent := map[string]string{}
	names := func(headers []string) (names []string, err error) {
		for _, header := range headers {
			name, hasValue := p.traffic.AddHeader(header)
			value := p.traffic.Headers[name]
			if earlier, ok := sent[name]; hasValue && ok && earlier != value {
				return nil, fmt.Errorf("the header %s is given two values, and every branch gets the same messages", name)
			}
			if hasValue {
				sent[name] = value
			}
			names = append(names, name)
		}
		return names, nil
	}
	if _, err := names(p.Checks.Headers); err != nil {
		return err
	}
	for _, b := range p.branches {
		var err error
		if b.checks.Headers, err = names(b.checks.Headers); err != nil {
			return err
		}
		if err := validate(b.checks.Options); err != nil {
			return err
		}
	}
	return nil
}

func validate(checks testcontent.Options) error {
	if err := checks.Validate(); err != nil {
		return err
	}
	if h, f := checks.TIDHeader, checks.TIDField; h != "" && !strings.EqualFold(h, testcontent.TIDHeader) || f != "" && f != testcontent.TIDField {
		return fmt.Errorf("test tags its own traffic, so a TID can only be in the header %s or the field %s", testcontent.TIDHeader, testcontent.TIDField)
	}
	return nil
}

// openBranches makes the receivers.
func (p *Plan) openBranches(sources []transport.Sender) (branches []trial.Branch, err error) {
	for i, b := range p.branches {
		if slices.ContainsFunc(p.branches[:i], func(other *branch) bool { return other.url == b.url }) {
			return nil, errors.New(b.name + " is received at twice; each branch needs a URL of its own")
		}
		from, err := open.Receiver(b.url, p.Console.Transports())
		if err != nil {
			return nil, fmt.Errorf("%s: %w", urltext.Show(b.url), err)
		}
		if err := p.traffic.FitChecks(b.checks.Options, sources, from); err != nil {
			return nil, err
		}
		name := b.name
		if slices.ContainsFunc(branches, func(other trial.Branch) bool { return other.Name == name }) {
			name += fmt.Sprintf(" (%d)", i+1) // as when URLs differ only in what is not shown
		}
		branches = append(branches, trial.Branch{Name: name, From: from, Checks: b.checks.Options})
	}
	return branches, nil
}
