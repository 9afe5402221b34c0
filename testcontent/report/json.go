package report

import (
	"cmp"
	"io"
	"unicode/utf8"

	"github.com/go-faster/jx"

	"github.com/bridgectl/bridgectl/internal/display"
	"github.com/bridgectl/bridgectl/testcontent"
)

// printJSON streams, since a report may have millions of offenders.
func printJSON(w io.Writer, reports testcontent.Reports) (err error) {
	e := jsonEncoder{jx.NewStreamingEncoder(w, -1)}
	e.ObjStart()
	if len(reports) == 1 {
		err = e.report(reports[0])
	} else {
		e.text("verdict", string(reports.Verdict()))
		e.objects("branches", len(reports), func(i int) {
			e.text("branch", reports[i].Branch)
			err = cmp.Or(err, e.report(reports[i]))
		})
	}
	if err != nil {
		return err
	}
	e.ObjEnd()
	if err := e.Close(); err != nil {
		return err
	}
	_, err = io.WriteString(w, "\n")
	return err
}

func (e jsonEncoder) report(r *testcontent.Report) error {
	e.text("verdict", string(r.Verdict))
	e.object("counts", func() {
		e.number("sent", r.Sent)
		e.number("received", r.Received)
		for _, kind := range testcontent.Kinds() {
			e.number(string(kind), r.Count(kind))
		}
	})
	e.number("not_owed", r.NotOwed)
	if r.Excluded > 0 {
		e.number("excluded", r.Excluded)
	}
	e.number("ignored", r.Ignored)
	e.array("failed", len(r.Failed), func(i int) { e.Str(string(r.Failed[i])) })
	e.objects("checks", len(r.Checks), func(i int) {
		e.check(r.Checks[i])
		if help := helpWith(r, testcontent.Kind(r.Checks[i].Name)); help != "" {
			e.text("help", help)
		}
	})
	e.objects("dumps", len(r.Dumps), func(i int) {
		e.text("name", r.Dumps[i].Name)
		e.text("format", string(r.Dumps[i].Format))
	})
	err := writeList(e, "doubts", r.EachDoubt, func(d testcontent.Doubt) {
		e.place(d.Place)
		e.text("cause", display.Printable(d.Cause))
	})
	if err != nil {
		return err
	}
	if len(r.Outages) > 0 {
		e.objects("faults", len(r.Outages), func(i int) { e.outage(&r.Outages[i]) })
	}
	if r.Run != nil {
		e.run(r.Run)
	}
	if r.Timing != nil {
		e.object("timing", func() { e.timing(r.Timing) })
	}
	e.FieldStart("loss_at_tail")
	e.Bool(r.LossAtTail)
	err = writeList(e, "ranges", r.EachGap, func(gap testcontent.Gap) {
		e.number("count", gap.Count)
		e.object("first", func() { e.offender(gap.First) })
		e.object("last", func() { e.offender(gap.Last) })
	})
	if err != nil {
		return err
	}
	e.FieldStart("offenders")
	e.ObjStart()
	for _, kind := range testcontent.Kinds() {
		each := func(f func(testcontent.Offender)) error { return r.EachOffender(kind, f) }
		if err := writeList(e, string(kind), each, e.offender); err != nil {
			return err
		}
	}
	e.ObjEnd()
	return nil
}

// writeList writes an array with an object for each entry of one of a report's lists.
func writeList[T any](e jsonEncoder, key string, each func(func(T)) error, members func(T)) error {
	e.FieldStart(key)
	e.ArrStart()
	err := each(func(entry T) {
		e.ObjStart()
		members(entry)
		e.ObjEnd()
	})
	e.ArrEnd()
	return err
}

// A jsonEncoder adds members to the object that is open. Close has the first error.
type jsonEncoder struct{ *jx.Encoder }

func (e jsonEncoder) offender(o testcontent.Offender) {
	if o.TID != "" {
		e.text("tid", o.TID)
	}
	if o.Position >= 0 {
		e.number("position", o.Position)
		e.object("sent", func() { e.place(o.Sent) })
	}
	if o.Received != (testcontent.Place{}) {
		e.object("received", func() { e.place(o.Received) })
	}
	if o.Cause != "" {
		e.text("cause", display.Printable(o.Cause))
	}
	if o.TID == "" || o.Excerpt != "" {
		e.text("excerpt", o.Excerpt)
	}
	if d := o.Difference; d != nil {
		e.object("difference", func() {
			e.text("where", d.Where)
			e.text("sent", d.Sent)
			e.text("received", d.Received)
		})
	}
}

func (e jsonEncoder) place(p testcontent.Place) {
	e.text("dump", p.Dump)
	if p.Line > 0 {
		e.number("line", p.Line)
	}
}

func (e jsonEncoder) timing(t *testcontent.Timing) {
	e.number("samples", t.Samples)
	e.float("min_seconds", t.Min.Seconds())
	e.float("p50_seconds", t.P50.Seconds())
	e.float("p90_seconds", t.P90.Seconds())
	e.float("p99_seconds", t.P99.Seconds())
	e.float("max_seconds", t.Max.Seconds())
	if t.Throughput > 0 {
		e.float("messages_per_second", t.Throughput)
	}
}

// text writes what is not UTF-8 as KEY_base64, as a dump does. Replacement
// characters would make different bytes look equal.
func (e jsonEncoder) text(key, value string) {
	if utf8.ValidString(value) {
		e.FieldStart(key)
		e.Str(value)
	} else {
		e.FieldStart(key + "_base64")
		e.Base64([]byte(value))
	}
}

func (e jsonEncoder) number(key string, n int) {
	e.FieldStart(key)
	e.Int(n)
}

func (e jsonEncoder) float(key string, x float64) {
	e.FieldStart(key)
	e.Float64(x)
}

func (e jsonEncoder) object(key string, members func()) {
	e.FieldStart(key)
	e.ObjStart()
	members()
	e.ObjEnd()
}

func (e jsonEncoder) array(key string, n int, element func(i int)) {
	e.FieldStart(key)
	e.ArrStart()
	for i := range n {
		element(i)
	}
	e.ArrEnd()
}

func (e jsonEncoder) objects(key string, n int, members func(i int)) {
	e.array(key, n, func(i int) {
		e.ObjStart()
		members(i)
		e.ObjEnd()
	})
}
