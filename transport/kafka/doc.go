// Package kafka is the transport for kafka:// and kafkas://. A source is a consumer
// group, and a target an idempotent producer that waits for all replicas.
// docs/kafka.md describes its URLs.
//
// # Wire format
//
// A target sorts headers by name, and adds x-bridge.message-id. The header kafka.key
// wins over kafka.key-base64, and kafka.tombstone counts only while the payload is
// empty. A record's own header that is named like one of these travels in
// kafka.headers. Of a header that repeats, steps see the first value.
//
// # Offsets
//
// Ten times a second, a source commits the offsets below which everything is
// acknowledged. A kill repeats what came after, and a graceful stop repeats nothing.
// A source whose route is blocked keeps its partitions.
//
// # Errors
//
// A record that the broker calls too large or invalid fails for good. One whose
// timestamp the broker refuses is suspect. Every other error is an outage.
package kafka
