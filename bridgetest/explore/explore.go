// Package explore looks for faults that a bridge does not survive. It runs a scenario
// with each kind of fault and then with random schedules, and shrinks the first failure.
package explore

import (
	"context"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"slices"
	"time"

	"github.com/bridgectl/bridgectl/bridgetest/plan"
	"github.com/bridgectl/bridgectl/clock"
	"github.com/bridgectl/bridgectl/internal/display"
	"github.com/bridgectl/bridgectl/testcontent"
)

// An Exploration is a search for a failing run of a scenario.
type Exploration struct {
	// Scenario is the path of its file, and Flags are those of a test that override it.
	Scenario string
	Flags    []Flag
	// Self is the program that the scenario's "bridgectl" runs, as for a [plan.Plan].
	Self string
	// Duration is for how long runs are begun. To shrink a failure takes longer.
	Duration time.Duration
	// Seed decides the schedules, though not how the bridge's threads meet them.
	Seed  uint64
	Clock clock.Clock
	// Notes gets a line for each run.
	Notes io.Writer
}

// A Flag is one use of a flag, with the name that it has on the command line.
type Flag struct{ Name, Value string }

// Run explores, in a folder that is left with the scenario and the history of the run that
// did not pass, if there is one. After an error, nothing is known of the bridge.
func (e Exploration) Run(ctx context.Context, work plan.Work) (*Result, error) {
	began := e.Clock.Now()
	b := &bench{Exploration: e, work: work}
	c, err := b.survey(ctx)
	if err != nil && !plan.Work(b.path(nextHistory)).HasLogs() {
		return nil, errors.Join(err, b.tidy())
	}
	if err != nil {
		return nil, err
	}
	if len(c.kinds) == 0 {
		return nil, errors.Join(errNothingToTry, b.tidy())
	}
	s := &search{Exploration: e, cast: c, runner: b, deadline: began.Add(e.Duration)}
	result, err := s.run(ctx)
	if err != nil {
		return nil, err
	}
	result.Format, result.Variables, result.Sensitive = b.format, b.document.variables, b.document.sensitive
	return result, b.tidy()
}

var errNothingToTry = errors.New("there is no fault to try: the scenario has no link, no HTTP receive and no process that may be hurt; give the bridge's process explore: true")

// A runner runs schedules.
type runner interface {
	// run gives a run the scenario's own timeout, if this one is 0.
	run(ctx context.Context, s schedule, timeout time.Duration) (testcontent.Reports, error)
	// keep saves the last run in place of any earlier one, and returns the paths of its scenario and history.
	keep() (scenario, history string, err error)
}

// A search is the state of one exploration.
type search struct {
	Exploration
	cast     cast
	runner   runner
	deadline time.Time

	result   Result
	recovery time.Duration // the longest in a run that passed
}

func (s *search) run(ctx context.Context) (*Result, error) {
	r := &s.result
	r.Seed, r.Spared, r.Verdict = s.Seed, s.cast.spared, testcontent.Pass
	for _, k := range s.cast.kinds {
		r.Tried = append(r.Tried, Tried{Kind: k.name})
	}
	for next := range s.cast.schedules(rand.New(rand.NewPCG(s.Seed, 0))) {
		if r.Runs > 0 && !s.Clock.Now().Before(s.deadline) {
			break
		}
		reports, err := s.try(ctx, next)
		if ctx.Err() != nil {
			r.doubt("the exploration was interrupted")
			break
		}
		if err != nil && r.Runs == 0 {
			return nil, err
		}
		if err != nil {
			r.doubt("a run could not start: " + err.Error())
			break
		}
		r.count(next, reports.Verdict())
		fmt.Fprintf(s.Notes, "Run %d: %s: %s\n", r.Runs, display.Printable(next.String()), reports.Verdict())
		switch {
		case reports.Verdict() == testcontent.Fail:
			r.Verdict, r.Doubt = testcontent.Fail, ""
			return r, s.shrink(ctx, next, reports)
		case r.Finding != nil:
		case reports.Verdict() == testcontent.Pass:
			r.Reports = reports
		default:
			r.doubt("a run was inconclusive")
			if err := s.keep(next, reports); err != nil {
				return nil, err
			}
		}
	}
	if !slices.ContainsFunc(r.Tried, func(t Tried) bool { return t.Runs > 0 }) {
		r.doubt("the time was up before any fault was tried")
	}
	return r, nil
}

// try runs a schedule, and once more if it could not start, as when another program has taken a port.
func (s *search) try(ctx context.Context, next schedule) (testcontent.Reports, error) {
	reports, err := s.runner.run(ctx, next, 0)
	if err != nil && ctx.Err() == nil {
		reports, err = s.runner.run(ctx, next, 0)
	}
	if err != nil || reports.Verdict() != testcontent.Pass {
		return reports, err
	}
	for _, r := range reports {
		for _, o := range r.Outages {
			s.recovery = max(s.recovery, o.Recovery)
		}
	}
	return reports, nil
}

// keep makes the last run the finding.
func (s *search) keep(last schedule, reports testcontent.Reports) error {
	scenario, history, err := s.runner.keep()
	s.result.Reports = reports
	s.result.Finding = &Finding{Schedule: last.String(), Scenario: scenario, History: history}
	return err
}
