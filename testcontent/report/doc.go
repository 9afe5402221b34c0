// Package report writes the report of a verification as text, JSON, JUnit XML or an HTML page.
//
// # JSON
//
// The report is one object on one line, with these keys:
//
//   - verdict: "pass", "fail" or "inconclusive".
//   - counts: sent, received, missing, corrupted, unexpected, untagged, duplicated and reordered.
//   - not_owed: the number of sends that were recorded as failed or unknown.
//   - excluded: the number of other sends that --expect-if excludes, if there are any.
//   - ignored: the number of records that --ignore-untagged skipped.
//   - failed: the kinds of fault that failed the run.
//   - checks: {name, demand, verdict} for each check in force, with allowed, cause and help
//     where they apply. The worst verdict is the run's.
//   - dumps: {name, format} for the sent dump, and then for each received one.
//   - doubts: {dump, line, cause} for each. A doubt about a whole dump has no line.
//   - timing: samples, min_seconds, p50_seconds, p90_seconds, p99_seconds, max_seconds and
//     messages_per_second. It is absent unless both sides carry times.
//   - loss_at_tail: whether all the loss is at the end of the run.
//   - ranges: {count, first, last} for each run of missing messages. Both ends are offenders.
//   - offenders: for each kind of fault, a list of every offender.
//
// An offender has those of these keys that apply:
//
//	{"tid": "t-08", "position": 7,
//	 "sent": {"dump": "sent.jsonl", "line": 8}, "received": {"dump": "received.jsonl", "line": 5},
//	 "difference": {"where": "$.order", "sent": "9007199254740993", "received": "9007199254740992"}}
//
// Its position counts from 0 in the order of sending. A corrupted copy shows one difference,
// in excerpts of about 80 bytes. An untagged record has an excerpt of its subject and payload.
// A cause names an unwrapping step that failed, or --expect-if. A value that is not UTF-8 is
// given in base64, with _base64 after its key, as in tid_base64.
//
// The report of a test has more keys:
//
//   - probes: {accepted, lost}, for the messages that showed the path to be live.
//   - other_runs: the number of messages of other runs, which were set aside.
//   - refused: {requests, for_good}, if an answer fault refused any.
//   - faults: an object for each fault, if the test injected any.
//
// A fault has these keys:
//
//   - name: the action, and what it acted on.
//   - sent_before and sent_by_end: how many messages had been sent when it fell due, and at its end.
//   - in_flight: how many were being sent, or were accepted and had not arrived, when the damage was done.
//   - duration_seconds: from the damage until it was undone.
//   - recovery_seconds: from its end to the next arrival of a message that was sent after it began.
//     It is absent if none arrived. If the fault lost a whole window of messages, it includes --quiet.
//   - missing: the lost messages that were on their way when it began, or were sent before
//     the next fault began. A message that was lost before the first fault counts for none.
//   - duplicated: the extra copies that arrived between its beginning and the next fault's.
//
// For a fan-out, the object has only verdict and branches. That is a list of the objects
// described above, each with its name in branch.
//
// # JUnit
//
// Each branch is a suite, with a test case for each kind of fault that lists up to 100
// offenders. A case is skipped if its kind was found but allowed, or is in doubt. If there
// are doubts, one more case is an error.
package report
