// Package nats is the transport for nats:// and natss://: JetStream, or plain NATS
// if the URL has jetstream=false. docs/nats.md describes its URLs.
//
// # Wire format
//
// A source takes the ID from x-bridge.message-id, or else from Nats-Msg-Id, or else
// makes one from the message's place in its stream. It joins repeated headers with
// ", ", and dead-letters a message whose headers are malformed.
//
// The header x-bridge.packed has the form of a URL's query. A target puts these in it:
//
//   - Headers with "Nats-" in the name or the value, since they could make a stream
//     drop, refuse or delete a message.
//   - Headers that NATS cannot carry, such as one with a newline, and the Status of
//     an empty message.
//
// # Consumers
//
// If a route's name is long or unfit for NATS, its consumer's name has a cleaned
// form of it and a digest. A source never reconfigures a consumer, and keeps each
// message in progress until the route is done with it. When a source resets a
// consumer, what other instances hold arrives again.
//
// A source counts a gap when the stream removes unread messages, even if they had
// other subjects. In a test, a recorder's gap makes a loss inconclusive.
package nats
