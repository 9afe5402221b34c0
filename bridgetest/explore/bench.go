package explore

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/spf13/pflag"

	"github.com/bridgectl/bridgectl/bridgetest/flags"
	"github.com/bridgectl/bridgectl/bridgetest/history"
	"github.com/bridgectl/bridgectl/bridgetest/plan"
	"github.com/bridgectl/bridgectl/bridgetest/scenario"
	"github.com/bridgectl/bridgectl/bridgetest/trial"
	"github.com/bridgectl/bridgectl/testcontent"
	"github.com/bridgectl/bridgectl/testcontent/report"
)

// What an exploration's folder holds: the run that is under way, and the one that is kept.
const (
	nextScenario, nextHistory = "next.yaml", "next"
	keptScenario, keptHistory = "scenario.yaml", "history"
)

// A bench is the [runner] of real runs. It writes each as a scenario and runs that
// with no flags, so the file that it keeps is the very one that failed.
type bench struct {
	Exploration
	work     plan.Work
	document *document
	format   report.Format
}

func (b *bench) path(name string) string { return filepath.Join(string(b.work), name) }

// newPlan plans a run of a file, with flags.
func (b *bench) newPlan(path string, given []Flag) (*plan.Plan, error) {
	set := pflag.NewFlagSet("explore", pflag.ContinueOnError)
	p := plan.New(set)
	p.Scenario, p.Self, p.Console = path, b.Self, flags.Console{In: noInput{}, Notes: io.Discard}
	for _, f := range given {
		if err := set.Set(f.Name, f.Value); err != nil {
			return nil, err
		}
	}
	return p, nil
}

type noInput struct{}

func (noInput) Read([]byte) (int, error) {
	return 0, errors.New("an exploration reads --from for each run, so it must be a file")
}

// start runs a plan in an empty folder.
func (b *bench) start(ctx context.Context, p *plan.Plan) error {
	if err := os.RemoveAll(b.path(nextHistory)); err != nil {
		return err
	}
	work, err := plan.NewWork(b.path(nextHistory))
	if err != nil {
		return err
	}
	return p.Run(ctx, work)
}

func (b *bench) run(ctx context.Context, s schedule, timeout time.Duration) (testcontent.Reports, error) {
	text, err := b.document.with(s)
	if err != nil {
		return nil, err
	}
	header := fmt.Sprintf("# Written by bridgectl test --explore with --seed %d.\n", b.Seed)
	if names := b.document.variables; names != nil {
		header += "# It takes " + strings.Join(names, ", ") + " from the environment.\n"
	}
	if flags := b.document.sensitive; flags != nil {
		header += "# It " + describeSensitive(flags) + ".\n"
	}
	if err := os.WriteFile(b.path(nextScenario), append([]byte(header), text...), 0o600); err != nil {
		return nil, err
	}
	p, err := b.newPlan(b.path(nextScenario), nil)
	if err != nil {
		return nil, err
	}
	p.Adjust = func(t *trial.Test, _ *scenario.Scenario) error {
		t.Timeout = cmp.Or(timeout, t.Timeout)
		return nil
	}
	if err := b.start(ctx, p); err != nil {
		return nil, err
	}
	reports, err := history.Folder(b.path(nextHistory)).Verify(ctx)
	return reports, flags.Hint(err)
}

func (b *bench) keep() (scenario, history string, err error) {
	scenario, history = b.path(keptScenario), b.path(keptHistory)
	err = errors.Join(os.RemoveAll(history), os.Rename(b.path(nextHistory), history), os.Rename(b.path(nextScenario), scenario))
	return scenario, history, err
}

// tidy removes the run that was not kept.
func (b *bench) tidy() error {
	return errors.Join(os.RemoveAll(b.path(nextScenario)), os.RemoveAll(b.path(nextHistory)))
}
