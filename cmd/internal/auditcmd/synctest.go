package auditcmd

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/bridgectl/bridgectl/audit"
	"github.com/bridgectl/bridgectl/audit/bubble"
	"github.com/bridgectl/bridgectl/audit/fix"
	"github.com/bridgectl/bridgectl/cmd/internal/app"
	"github.com/bridgectl/bridgectl/internal/display"
	"github.com/bridgectl/bridgectl/internal/flagvalue"
)

type synctestOptions struct {
	bubble.Options
	format string
	diff   bool
}

func newSynctest() *cobra.Command {
	opts := synctestOptions{format: "text"}
	cmd := &cobra.Command{
		Use:   "synctest [PACKAGES]",
		Short: "Run your tests, and convert those that wait to testing/synctest",
		Long: `Synctest RUNS YOUR TESTS, several times, with whatever effects they have. It rewrites
those that spend their time waiting to run on fake time, and keeps a change only if the
test then passes repeatedly and covers the same code. Files change only at the end.

Exit status: 0 if every package was tried, whatever was converted; 2 if not.`,
		Example: `  bridgectl synctest ./...
  bridgectl synctest --diff --run 'TestRetry' ./client`,
		DisableFlagParsing: true,
		RunE: func(cmd *cobra.Command, args []string) error {
			if err := parseAsGoTest(cmd, args); err != nil {
				return err
			}
			opts.Patterns = cmd.Flags().Args()
			return opts.run(cmd)
		},
	}
	flagvalue.Choice(cmd.Flags(), &opts.format, "format", "how to print the result", "text", "json")
	cmd.Flags().BoolVar(&opts.diff, "diff", false, "print the changes as a patch, and write nothing")
	cmd.Flags().StringVar(&opts.Tags, "tags", "", "the build `TAGS`, as for go test")
	cmd.Flags().StringVar(&opts.Run, "run", "", "only the top-level tests that match this `REGEXP`")
	cmd.Flags().Var((*flagvalue.Duration)(&opts.Timeout), "timeout", "how long a package's tests may take (default 10m)")
	cmd.MarkFlagsMutuallyExclusive("diff", "format")
	return cmd
}

// parseAsGoTest also takes a long flag with one dash, as in -run.
func parseAsGoTest(cmd *cobra.Command, args []string) error {
	for i, arg := range args {
		name, _, _ := strings.Cut(arg, "=")
		if len(name) > 2 && name[0] == '-' && cmd.Flags().Lookup(name[1:]) != nil {
			args[i] = "-" + arg
		}
	}
	cmd.DisableFlagParsing = false
	if err := cmd.ParseFlags(args); err != nil {
		return cmd.FlagErrorFunc()(cmd, err)
	}
	if cmd.Flags().Changed("help") {
		return pflag.ErrHelp
	}
	return cmd.ValidateFlagGroups()
}

func (o synctestOptions) run(cmd *cobra.Command) error {
	ctx, _, stop := app.Signals(cmd.Context())
	defer stop()
	stdout, stderr := cmd.OutOrStdout(), cmd.ErrOrStderr()
	var drawing sync.Mutex
	o.Progress = func(doing string) {
		drawing.Lock()
		defer drawing.Unlock()
		display.ShowProgress(stderr, display.Printable(doing))
	}
	r, err := bubble.Convert(ctx, o.Options)
	display.ClearProgress(stderr)
	if err != nil {
		return err
	}
	var changes []fix.Change
	for _, path := range slices.Sorted(maps.Keys(r.Files)) {
		if f := r.Files[path]; !bytes.Equal(f.Old, f.New) {
			changes = append(changes, fix.Change{Path: path, Old: f.Old, New: f.New})
		}
	}
	lists := func() ([]audit.ListChange, error) { return audit.FollowRewrites(r.Files) }
	switch {
	case o.diff:
		dir, failure := os.Getwd()
		err = cmp.Or(failure, printPatch(stdout, dir, changes, lists))
		printConversions(stderr, r, "Would convert")
	case o.format == "json":
		if err = saveChanges(changes, lists); err == nil {
			err = printJSONConversions(stdout, r)
		}
	default:
		if err = saveChanges(changes, lists); err == nil {
			printConversions(stdout, r, "Converted")
		}
	}
	return errors.Join(append(r.Errors, err)...)
}

func saving(r *bubble.Result) (converted int, saved time.Duration) {
	for _, t := range r.Tests {
		if t.Reason == "" {
			converted++
			saved += t.Before - t.After
		}
	}
	return converted, saved
}

func printConversions(w io.Writer, r *bubble.Result, verb string) {
	local, pkg := localPaths(""), ""
	for _, t := range r.Tests {
		if t.Package != pkg {
			pkg = t.Package
			fmt.Fprintln(w, display.Bold.Sprint(display.Printable(pkg)))
		}
		if t.Reason == "" {
			fmt.Fprintf(w, "  %6.2fs -> %.2fs  %s\n", t.Before.Seconds(), t.After.Seconds(), t.Name)
			continue
		}
		fmt.Fprintf(w, "  %6.2fs    left   %s: %s:%d: %s\n", t.Before.Seconds(), t.Name, display.Printable(local(t.Path)), t.Line, display.Printable(t.Reason))
	}
	if len(r.Tests) == 0 && len(r.Errors) > 0 {
		return
	}
	converted, saved := saving(r)
	fmt.Fprintf(w, "%s %s of %s, which saves %.2fs.\n", verb, display.Number(converted), display.Count(len(r.Tests), "waiting test"), saved.Seconds())
}

type jsonConversion struct {
	Package   string   `json:"package"`
	Test      string   `json:"test"`
	Converted bool     `json:"converted"`
	Before    float64  `json:"seconds_before"`
	After     *float64 `json:"seconds_after,omitempty"`
	Reason    string   `json:"reason,omitempty"`
	File      string   `json:"file"`
	Line      int      `json:"line"`
}

func printJSONConversions(w io.Writer, r *bubble.Result) error {
	local := localPaths("")
	converted, saved := saving(r)
	tests := each(r.Tests, func(t bubble.Test) jsonConversion {
		c := jsonConversion{t.Package, t.Name, t.Reason == "", t.Before.Seconds(), nil, t.Reason, local(t.Path), t.Line}
		if c.Converted {
			c.After = new(t.After.Seconds())
		}
		return c
	})
	return newEncoder(w).Encode(struct {
		Tests     []jsonConversion `json:"tests"`
		Converted int              `json:"converted"`
		Saved     float64          `json:"seconds_saved"`
		Errors    []string         `json:"errors,omitempty"`
	}{tests, converted, saved.Seconds(), each(r.Errors, error.Error)})
}
