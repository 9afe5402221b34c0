// Package sqs is the transport for sqs://QUEUE, on Amazon's SDK and with its usual
// environment and credentials. The SDK's retry settings have no effect, since the
// route tries again. docs/sqs.md describes its URLs.
//
// # Wire format
//
// The attribute x-bridge.message-id is percent-encoded. Without it, a source takes
// SQS's MessageId. A source gives each message the queue's name as its subject.
//
// The attribute x-bridge.headers has the form of a URL's query, as in a+name=1&empty=.
// It holds these headers:
//
//   - One whose name SQS refuses. SQS takes up to 256 letters, digits, "_", "-" and
//     ".", with no dot at an end or beside another, and no "AWS." or "Amazon." in front.
//   - One whose value is empty, or is not UTF-8 that XML allows.
//   - One that has the name of either of these two attributes.
//   - The last ones by name, if there are over 10 attributes. The TID's comes first.
//
// A payload is wrapped if it is empty, is not UTF-8 that XML allows, or starts like
// a wrapper. A body is a wrapper only in exactly this form:
//
//	{"x-bridge.base64":"AP8=","_tid":"t-1"}
//
// A wrapper holds just under 768 KiB. It has _tid only if the message has the header
// x-bridge.test-msg-id, so that a consumer that asks for no attributes finds the TID.
//
// # FIFO queues
//
// A target replaces a group that SQS would refuse with its SHA-256. It gives each
// message a random deduplication ID, and repeats that only for a copy, headers
// included, of the latest message with the same ID. So SQS drops a retry within its
// five minutes. A target remembers at least 32,768 IDs until it stops, so a redelivery
// after a restart arrives twice. A message whose ID is only its correlation data is
// never dropped.
//
// # Calls and errors
//
// Each call carries up to 10 messages, and each message gets its own outcome. A source
// extends a message's visibility at each third of the period. A graceful stop deletes
// what is done, and makes the rest visible.
//
// What SQS calls invalid in a message fails for good. A missing right, a throttle, a
// KMS error or a missing queue is an outage. HTTP 500, a broken connection or any other
// failed entry makes the message suspect.
package sqs
