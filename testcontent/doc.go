// Package testcontent proves that a bridge lost, invented and damaged nothing.
// It is the verifier behind bridgectl verify, for use in Go tests.
//
// A test tags each message that it sends, collects what comes out of the bridge,
// and asserts on the two lists, as the package's example does. A message is a
// [transport.Envelope]. The module is not published, so join a checkout to yours:
//
//	go work init . ../bridgectl
//
// # Tagging
//
// [Tag] returns a copy of a message with a unique test ID, its TID, in the header
// [TIDHeader]. A payload that is a JSON object also gets it as its first field,
// [TIDField]. If the object has that field already, Tag replaces its value. Any
// other payload stays as it is, so the bridge must carry the header.
//
// Tag uses one random run ID for the whole process. On a shared topic, give each
// test its own [Tagger], and collect only the messages that it [Tagger.Owns].
//
// # Collecting
//
// A [Collector] keeps what arrives. [Collector.Wait] returns once so many different
// TIDs have arrived, whoever sent them. A duplicate can still come after that, so
// drain the bridge before you assert that there are none.
//
// # Assertions
//
// Each assertion calls t.Errorf with the count and the first five offenders of each
// kind, and returns whether it held.
//
//   - [AssertReceivedSet] fails on a message that is missing, was never sent, or has no TID.
//   - [AssertContentMatches] fails on any copy whose payload or TID header differs. It
//     compares JSON by value, with exact numbers, and other payloads by bytes.
//   - [AssertNoDuplicates] fails on a second copy of a TID.
//   - [AssertOrdered] fails if the first copies are not in the order of sending.
//
// Only AssertReceivedSet notices that some messages were lost, so use the others beside it.
// All four fail when they can prove nothing:
//
//   - nothing was sent, a sent message has no TID, or one TID has two payloads;
//   - no sent message arrived, or none that arrived has a TID;
//   - a message is over 64 MiB as a line of JSON.
//
// Each assertion is also a method of [Options], which has a field for each check of
// bridgectl verify. Use it for a bridge that wraps, reshapes or filters messages, and set
// [Collector.Matcher] from [Options.Matcher] so that Wait counts unwrapped ones.
// MaxP99 needs dumps with times, so it fails any assertion on envelopes.
//
// # Whole reports
//
// [Verify] reads dumps from any [io.Reader] and returns a [Report], and [dump.Append]
// writes an envelope as a line of a dump. Verify keeps every fault in memory. For a run that
// may have millions, use [History.Verify], which keeps most of them in a temporary file.
// [History.VerifyEach] judges each branch of a fan-out.
package testcontent
