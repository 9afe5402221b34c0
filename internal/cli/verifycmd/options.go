package verifycmd

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"

	"github.com/dustin/go-humanize"
	"github.com/spf13/cobra"

	"github.com/bridgectl/bridgectl/internal/bridgetest"
	"github.com/bridgectl/bridgectl/internal/cli/app"
	"github.com/bridgectl/bridgectl/testcontent"
	"github.com/bridgectl/bridgectl/testcontent/dump"
)

// Options say what to verify and how to report it. [Options.Register] fills them.
type Options struct {
	testcontent.Options
	format string
}

var printers = map[string]func(io.Writer, *testcontent.Report, outages) error{
	"text": printText, "json": printJSON, "junit": printJUnit, "html": printHTML,
}

// Register sets the defaults, and gives cmd a flag for each option.
func (o *Options) Register(cmd *cobra.Command) {
	o.format, o.Payload = "text", testcontent.ByValue
	app.Choice(cmd, &o.format, "format", "how to print the result", "text", "json", "junit", "html")
	app.Choice(cmd, &o.Payload, "payload", "compare payloads as JSON values, as bytes, or not at all", testcontent.ByValue, testcontent.Exact, testcontent.Ignore)

	f := cmd.Flags()
	f.StringArrayVar(&o.IgnoreFields, "ignore-field", nil, "do not compare the JSON field at `PATH`, such as meta.time or items[*].id (repeatable)")
	f.StringArrayVar(&o.Headers, "header", nil, "fail unless the header `NAME` survives (repeatable)")
	f.BoolVar(&o.Subject, "subject", false, "fail unless the subject survives")
	f.BoolVar(&o.NoDuplicates, "no-duplicates", false, "fail if a message arrives twice")
	f.BoolVar(&o.Ordered, "ordered", false, "fail if messages arrive out of order")
	f.Func("order-by", "fail if messages with the same `KEY` arrive out of order: subject, header:NAME or field:PATH", nonEmpty(&o.OrderBy))
	f.BoolVar(&o.IgnoreUntagged, "ignore-untagged", false, "skip received records that have no TID, as on a shared topic")
	f.Func("tid-header", "take TIDs from the header `NAME`", nonEmpty(&o.TIDHeader))
	f.Func("tid-field", "take TIDs from the JSON field at `PATH`", nonEmpty(&o.TIDField))
	f.Func("max-record", "refuse a record over this `SIZE`, such as 128MiB (default "+humanize.IBytes(dump.DefaultMaxRecord)+")", o.setMaxRecord)
}

// nonEmpty keeps a script's unset variable from turning a check off.
func nonEmpty(p *string) func(string) error {
	return func(value string) error {
		if value == "" {
			return errors.New("it must not be empty")
		}
		*p = value
		return nil
	}
}

func (o *Options) setMaxRecord(size string) error {
	n, err := humanize.ParseBytes(size)
	if err != nil || n == 0 || n > humanize.GiByte {
		return errors.New("want a size such as 128MiB, from 1B to 1GiB")
	}
	o.MaxRecord = int(n)
	return nil
}

// Command returns the words of the verify command that has these options.
func (o *Options) Command(dumps ...string) []string {
	words := append([]string{"bridgectl", "verify"}, dumps...)
	add := func(set bool, flag ...string) {
		if set {
			words = append(words, flag...)
		}
	}
	add(o.Payload != testcontent.ByValue, "--payload", string(o.Payload))
	for _, path := range o.IgnoreFields {
		add(true, "--ignore-field", path)
	}
	for _, name := range o.Headers {
		add(true, "--header", name)
	}
	add(o.Subject, "--subject")
	add(o.NoDuplicates, "--no-duplicates")
	add(o.Ordered, "--ordered")
	add(o.OrderBy != "", "--order-by", o.OrderBy)
	add(o.IgnoreUntagged, "--ignore-untagged")
	add(o.TIDHeader != "", "--tid-header", o.TIDHeader)
	add(o.TIDField != "", "--tid-field", o.TIDField)
	add(o.MaxRecord != 0, "--max-record", fmt.Sprint(o.MaxRecord))
	return words
}

// Verify is [testcontent.Verify], with errors that name the flag that helps.
func (o *Options) Verify(ctx context.Context, sent testcontent.Source, received []testcontent.Source) (*testcontent.Report, error) {
	report, err := testcontent.Verify(ctx, sent, received, o.Options)
	if errors.Is(err, dump.ErrTooLarge) {
		err = fmt.Errorf("%w; --max-record raises the limit", err)
	}
	return report, err
}

// Print writes a report, with the faults that a test injected.
// Unless it is a pass, the result is [app.ErrFailed] or [app.ErrUnsure].
func (o *Options) Print(w io.Writer, r *testcontent.Report, faults ...*bridgetest.Outage) error {
	out := bufio.NewWriterSize(w, 64<<10)
	if err := cmp.Or(printers[o.format](out, r, faults), out.Flush()); err != nil {
		return err
	}
	switch r.Verdict {
	case testcontent.Pass:
		return nil
	case testcontent.Fail:
		return app.ErrFailed
	}
	return app.ErrUnsure
}
