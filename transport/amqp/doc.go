// Package amqp is the transport for amqp:// and amqps://: AMQP 0-9-1, as RabbitMQ
// speaks it. docs/amqp.md describes its URLs.
//
// # Wire format
//
//   - An ID of over 255 bytes travels as the header x-bridge.message-id.
//   - The content type and encoding are also the headers amqp.content-type and
//     amqp.content-encoding, which win if they differ from the plain ones.
//   - A value that does not fit its property is sent as a header of that name.
//   - The header CC is read as amqp.cc, so that it routes nothing at the next broker.
//   - A header that is neither text nor bytes becomes its text: 42, true, a time in
//     RFC 3339, a table or an array as JSON, and a void as nothing.
//
// A source notes the types of such headers in amqp.header-types, as in
// {"retries":"int32"}. A target restores them, also inside tables such as x-death.
// It sends a header as text if a step has made the value unfit for its type.
//
// A message becomes a dead letter if its headers are nested over 32 deep, or have
// over 8,192 entries in one table or array. Their wire form is then in amqp.raw-headers.
//
// # Sending
//
// A target publishes each message as mandatory, and accepts it once the broker has
// confirmed it and has not returned it. If a queue refuses a message that is no larger
// than one it has taken, that is an outage. Any other refusal makes the message
// suspect, and so does a channel or a connection that the broker closes over it.
//
// If no confirm comes within the timeout, as in a memory alarm, the target connects
// again. The broker may then take both the first copy and the retry.
//
// # Receiving
//
// Acknowledgements leave in order, so one held message stops a source after prefetch
// more. Once a message has come back, the source has its route store messages if the
// target is down. From the tenth return, it also does so if the target is slow. An
// ephemeral source can read a stream, from its next message.
//
// A route is refused if it publishes to its own source's queue, or to its exchange
// with a key that the source binds. That check does not see bindings that others
// made, or that an exchange is a fanout.
//
// # Moving from a former queue
//
// With [transport.Options.FormerRoute], a source binds its own queue, unbinds the
// former one, and delivers that one's backlog first. It deletes the former queue once
// that is empty and has no other consumer. A crash loses nothing. A message that is
// published between the binding and the unbinding arrives twice.
package amqp
