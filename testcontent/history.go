package testcontent

import "time"

// A History is all that a verdict rests on.
type History struct {
	// Branch names one of several targets of a fan-out, or is empty.
	Branch string
	Sent   Source
	// Received dumps are read as one, in the order given.
	Received []Source
	Options  Options
	// Run is nil unless a tester has watched the traffic.
	Run *Run
	// BranchRuns, if set, has the Run of each received dump, for [History.VerifyEach].
	BranchRuns []*Run
}

// A Run is what a tester saw that its dumps do not show. It holds facts, and
// leaves it to the checks to say what they mean.
type Run struct {
	// Scenario is the name of its file, if it had one. The URLs are without their secrets.
	Scenario     string   `json:"scenario,omitempty"`
	SentTo       []string `json:"sent_to,omitempty"`
	ReceivedFrom string   `json:"received_from,omitempty"`

	Faults []Fault `json:"faults,omitempty"`
	Probes Probes  `json:"probes"`
	// Sources counts the senders that took turns, a message each, if there were several.
	Sources int `json:"sources,omitempty"`
	// Others counts the messages of other runs, which are in no dump.
	Others int `json:"messages_of_other_runs,omitempty"`
	// Aside are the TIDs of probes and of other runs that came in one record with
	// this run's. They are in the received dump, and no check looks at them.
	Aside []string `json:"aside,omitempty"`

	// Ended is when the tester stopped waiting for messages.
	Ended time.Time `json:"ended,omitzero"`
	// MixedOnlyJSON says that mixed traffic had no binary or empty payloads, since those could not be followed.
	MixedOnlyJSON bool `json:"mixed_only_json,omitempty"`

	// EndedEarly says why the run did not reach its end, if it did not.
	EndedEarly string `json:"ended_early,omitempty"`
	// StillArriving is for how long after the last new message the tester saw
	// only repeats, if it gave up waiting for those to stop.
	StillArriving time.Duration `json:"still_arriving_nanoseconds,omitempty"`
	// FirstFailure is the error of the first send that was not acknowledged
	// outside a fault, or else of any.
	FirstFailure string   `json:"first_failure,omitempty"`
	Refusals     Refusals `json:"refusals,omitzero"`
	// Troubles befell the recorder.
	Troubles []Trouble `json:"troubles,omitempty"`
	// UnusedLinks were broken by a fault, and never carried a connection.
	UnusedLinks []string `json:"unused_links,omitempty"`
}

// A Fault is something that a tester broke on purpose. Its numbers count
// messages from the start of the run.
type Fault struct {
	Name  string    `json:"name"`
	Began time.Time `json:"began"`
	Ended time.Time `json:"ended"`

	// SentBefore had an outcome when the fault fell due. The tester may then have
	// sent more, in order to have some in flight.
	SentBefore int `json:"sent_before"`
	// When it began, InFlight were on their way, Settled had passed the bridge or
	// were lost, and ReceivedBefore records had been written.
	InFlight       int `json:"in_flight"`
	Settled        int `json:"settled"`
	ReceivedBefore int `json:"received_before"`
	// When it ended, SentByEnd had an outcome, and StartedByEnd had been begun.
	SentByEnd    int `json:"sent_by_end"`
	StartedByEnd int `json:"started_by_end"`
	// Unmet says that it was an answer of the tester's receiver, and no caller came to get it.
	Unmet bool `json:"unmet,omitempty"`
}

// Probes are the messages that showed the path to be live, before the run.
type Probes struct {
	Accepted int `json:"accepted"`
	Lost     int `json:"lost"`
	// Owed says that to accept a probe was to promise its delivery. A broker
	// makes no such promise for a topic that nobody has subscribed to yet.
	Owed bool `json:"owed"`
}

// Refusals are what the recorder has turned away on purpose. None of it has arrived by that.
type Refusals struct {
	Requests int `json:"requests"`
	// ForGood are the TIDs that got a status which blames the message. They are no longer owed.
	ForGood []string `json:"for_good,omitempty"`
}

// A Trouble is a mishap of the tester's own, which can look like the bridge's doing.
type Trouble struct {
	Cause    string `json:"cause"`
	Explains []Kind `json:"explains"`
}
