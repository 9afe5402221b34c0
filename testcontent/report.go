package testcontent

import (
	"time"

	"github.com/bridgectl/bridgectl/testcontent/dump"
)

// A Verdict is the outcome of a verification.
type Verdict string

// The verdicts.
const (
	Pass         Verdict = "pass"
	Fail         Verdict = "fail"
	Inconclusive Verdict = "inconclusive"
)

// A Kind is one way in which a bridge can go wrong.
type Kind string

// The kinds of fault.
const (
	Missing    Kind = "missing"    // acknowledged to the sender, and never received
	Unexpected Kind = "unexpected" // a TID that was never sent, or was not to arrive
	Untagged   Kind = "untagged"   // a received record with no TID
	Corrupted  Kind = "corrupted"  // a copy that differs from what was sent
	Duplicated Kind = "duplicated" // a copy beyond the first
	Reordered  Kind = "reordered"  // one of the fewest first arrivals that would have to move
)

// Kinds lists the kinds of fault, gravest first.
func Kinds() []Kind { return []Kind{Missing, Corrupted, Unexpected, Untagged, Duplicated, Reordered} }

// A Report is all that a verification found.
type Report struct {
	// Branch is the history's.
	Branch  string
	Verdict Verdict
	// Checks are those that were in force. The worst of their verdicts is Verdict.
	Checks []Check
	// Failed are the kinds that are forbidden and certainly occurred.
	Failed []Kind
	// Doubts are what makes the verdict inconclusive or, beside a failure,
	// what could not be judged.
	Doubts []Doubt

	// Dumps are the sent dump and then the received ones.
	Dumps []Dump
	// Sent counts distinct TIDs, of which NotOwed were recorded as failed or unknown.
	Sent, NotOwed int
	// Excluded counts the other sends, for which [Options.ExpectIf] is false.
	Excluded int
	// Filtered says that there is such a condition, even if it excludes nothing.
	Filtered bool
	// Received counts the records that were judged, and Ignored the untagged
	// ones that were not.
	Received, Ignored int

	// Offenders has the faults: missing ones in the order of sending, the others
	// in the order of arrival. From [History.Verify], it has only the first
	// [InMemory] of each kind, and so have Gaps and Doubts.
	Offenders map[Kind][]Offender
	// Hint names the steps that would unwrap the first corrupted copy, if it is wrapped.
	Hint string
	// Gaps are the missing messages again, as runs.
	Gaps []Gap
	// LossAtTail says that the only gap ends the run, which may only mean that
	// recording stopped early.
	LossAtTail bool

	// Timing is nil unless both sides carry times.
	Timing *Timing
	// Timeline is nil unless every sent message has a time.
	Timeline *Timeline

	// Run is the history's, and Outages are its faults with their effects.
	Run     *Run
	Outages []Outage

	more overflow
}

// A Dump is one of the inputs.
type Dump struct {
	Name   string
	Format dump.Format
}

// A Place is a line of a dump. Its zero value is none.
type Place struct {
	Dump string
	Line int
}

// A Doubt is something that stands in the way of a pass, and is not the bridge's fault.
type Doubt struct {
	Place
	Cause string
}

// An Offender is a message with a fault.
type Offender struct {
	TID string
	// Position counts from 0 in the order of sending. It is -1 if the message
	// was not sent.
	Position       int
	Sent, Received Place
	// Elapsed is the time from the first send to its own, if the report has a Timeline.
	Elapsed time.Duration
	// Difference is set for a corrupted copy.
	Difference *Difference
	// Computed says that its Sent side is of what an expression gave.
	Computed bool
	// Cause is set for a record that a step could not unwrap, which then has an
	// Excerpt, and for a message that was not to arrive.
	Cause string
	// Excerpt is the start of an untagged record's payload, after its subject if
	// it has one. It may hold any bytes.
	Excerpt string
}

// A Difference is one place at which a copy is not what was sent.
type Difference struct {
	// Where is a JSON path such as $.a[1], "byte 17", "header NAME",
	// "subject", "key", or "payload" for a tombstone on one side.
	Where string
	// Sent and Received are excerpts of the values. They may hold any bytes.
	Sent, Received string
}

// A Gap is a run of missing messages with no arrival between them.
type Gap struct {
	First, Last Offender
	Count       int
}

// Timing describes the first arrivals for which both dumps have a time.
// A latency is negative where the two clocks disagree.
type Timing struct {
	Samples                 int
	Min, P50, P90, P99, Max time.Duration
	// Throughput is in messages a second, from the first send to the last arrival.
	Throughput float64
	// Histogram[i] counts the latencies from Edges[i] to Edges[i+1]. The edges run
	// from Min to Max in equal steps, but for a bin at either end that holds outliers.
	Histogram []int
	Edges     []time.Duration
	// Worst is the highest latency in each of the equal parts of the run, by position.
	// A part that has none has 0, or Min if that is lower.
	Worst []time.Duration
}
