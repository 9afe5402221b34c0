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

	"github.com/bridgectl/bridgectl/cmd/internal/app"
	"github.com/bridgectl/bridgectl/internal/unit"
	"github.com/bridgectl/bridgectl/testcontent"
	"github.com/bridgectl/bridgectl/testcontent/dump"
)

// Options say what to verify and how to report it. [Options.Register] fills them.
type Options struct {
	testcontent.Options
	format string
}

var printers = map[string]func(io.Writer, *testcontent.Report) error{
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
	n, ok := unit.Size(size, 1, unit.MaxSize)
	if !ok {
		return errors.New("want a size such as 128MiB, from 1B to 1GiB")
	}
	o.MaxRecord = n
	return nil
}

// Verify is [testcontent.History.Verify], with errors that name the flag that helps.
func Verify(ctx context.Context, h testcontent.History) (*testcontent.Report, error) {
	report, err := h.Verify(ctx)
	return report, withHint(err)
}

func withHint(err error) error {
	if errors.Is(err, dump.ErrTooLarge) {
		return fmt.Errorf("%w; --max-record raises the limit", err)
	}
	return err
}

// Print writes a report.
// Unless it is a pass, the result is [app.ErrFailed] or [app.ErrUnsure].
func (o *Options) Print(w io.Writer, r *testcontent.Report) error {
	out := bufio.NewWriterSize(w, 64<<10)
	if err := cmp.Or(printers[o.format](out, r), out.Flush()); err != nil {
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
