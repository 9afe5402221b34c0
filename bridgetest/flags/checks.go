// Package flags defines the flags that say what a tester sends and what it checks.
// The commands share them with scenario files and with package bridgetest.
package flags

import (
	"errors"
	"fmt"

	"github.com/dustin/go-humanize"
	"github.com/spf13/pflag"

	"github.com/bridgectl/bridgectl/internal/flagvalue"
	"github.com/bridgectl/bridgectl/internal/unit"
	"github.com/bridgectl/bridgectl/testcontent"
	"github.com/bridgectl/bridgectl/testcontent/dump"
	"github.com/bridgectl/bridgectl/testcontent/report"
)

// Checks say what to verify and how to report it.
type Checks struct {
	testcontent.Options
	Format report.Format
}

// Register sets the defaults, and defines a flag for each option.
func (o *Checks) Register(f *pflag.FlagSet) {
	o.Format, o.Payload = report.Text, testcontent.ByValue
	flagvalue.Choice(f, &o.Format, "format", "how to print the result", report.Text, report.JSON, report.JUnit, report.HTML)
	flagvalue.Choice(f, &o.Payload, "payload", "compare payloads as JSON values, as bytes, or not at all", testcontent.ByValue, testcontent.Exact, testcontent.Ignore)
	f.StringArrayVar(&o.IgnoreFields, "ignore-field", nil, "do not compare the JSON field at `PATH`, such as meta.time or items[*].id (repeatable)")
	f.StringArrayVar(&o.Headers, "header", nil, "fail unless the header `NAME` survives (repeatable)")
	f.BoolVar(&o.IgnoreKeys, "ignore-keys", false, "do not compare Kafka keys, which must otherwise survive where both sides have them")
	f.BoolVar(&o.Subject, "subject", false, "fail unless the subject survives")
	RegisterOwed(f, &o.Options)
	f.StringArrayVar(&o.SentUnwrap, "sent-unwrap", nil, "apply a `STEP` as for --unwrap to each sent record (repeatable)")
	f.Func("expect-payload", "compare each payload with the value of `EXPR` for the sent message, such as '{data: payload}'", nonEmpty(&o.ExpectPayload))
	f.Func("expect-subject", "fail unless each subject is the value of `EXPR` for the sent message", nonEmpty(&o.ExpectSubject))
	f.BoolVar(&o.NoDuplicates, "no-duplicates", false, "fail if a message arrives twice")
	f.Func("max-duplicates", "fail if more than `N` copies beyond the first arrive in all", o.setMaxDuplicates)
	f.Var((*flagvalue.Duration)(&o.MaxP99), "max-p99", "fail if the 99th percentile of the latency is longer")
	f.Var((*flagvalue.Duration)(&o.MaxRecovery), "max-recovery", "fail if the recovery from one of a test's faults takes longer")
	f.BoolVar(&o.Ordered, "ordered", false, "fail if messages arrive out of order")
	f.Func("order-by", "fail if messages with the same `KEY` arrive out of order: key (Kafka's), subject, header:NAME or field:PATH", nonEmpty(&o.OrderBy))
	f.BoolVar(&o.IgnoreUntagged, "ignore-untagged", false, "skip received records that have no TID, as on a shared topic")
	f.Func("tid-header", "take TIDs from the header `NAME`", nonEmpty(&o.TIDHeader))
	f.Func("tid-field", "take TIDs from the JSON field or CSV column at `PATH`, or from several, as in device,seq", nonEmpty(&o.TIDField))
	f.Func("max-record", "refuse a record over this `SIZE`, such as 128MiB (default "+humanize.IBytes(dump.DefaultMaxRecord)+")", o.setMaxRecord)
}

// RegisterOwed defines the flags that it takes to tell whether all that is owed has arrived.
func RegisterOwed(f *pflag.FlagSet, o *testcontent.Options) {
	f.StringArrayVar(&o.Unwrap, "unwrap", nil, "find the messages in each received record by a `STEP`: field:PATH, base64, gzip, each, lines or regex:RE (repeatable)")
	f.Func("expect-if", "owe only the messages for which `CONDITION` holds, and fail if another arrives", nonEmpty(&o.ExpectIf))
}

// RegisterSides defines the flags for an ID that has another path on each side.
// A tester has no use for them, as it tags its own traffic.
func (o *Checks) RegisterSides(f *pflag.FlagSet) {
	f.Func("sent-tid-field", "as --tid-field, for the `PATH` in SENT only", nonEmpty(&o.SentTIDField))
	f.Func("received-tid-field", "as --tid-field, for the `PATH` in RECEIVED only; . is the whole payload", nonEmpty(&o.ReceivedTIDField))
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

func (o *Checks) setMaxDuplicates(text string) error {
	n, ok := unit.Count(text, 0, unit.Unbounded)
	if !ok {
		return errors.New("want a whole number, or 0")
	}
	o.MaxDuplicates = &n
	return nil
}

func (o *Checks) setMaxRecord(size string) error {
	n, ok := unit.Size(size, 1, unit.MaxSize)
	if !ok {
		return errors.New("want a size such as 128MiB, from 1B to 1GiB")
	}
	o.MaxRecord = n
	return nil
}

// Hint adds to an error of a verification the flag that helps.
func Hint(err error) error {
	if errors.Is(err, dump.ErrTooLarge) {
		return fmt.Errorf("%w; --max-record raises the limit", err)
	}
	return err
}
