// Package transport defines the message that bridges carry, and the two ends
// that a protocol provides: a [Receiver] takes each [Envelope] from a source, and a
// [Sender] gives it to a target. Package open makes both from URLs, package memory
// has a pair for tests, and package transporttest checks a pair of your own.
//
// # Errors
//
// A transport reconnects itself and says which of its errors are permanent.
// Trying a message again, and giving up on it, is its caller's business.
// [IsPermanent], [IsSuspect] and [RetryDelay] read the error of a send.
//
// A send waits for a connection without a limit. Once it has one, it may make no
// progress for the URL's timeout (send_timeout for MQTT). The sender then connects
// again, and the send fails with a transient error.
//
// # What a source keeps
//
// [Options.Route] names what a source keeps between runs: an MQTT session, an AMQP
// queue, a Kafka group, a NATS consumer or a file's offset. With [Options.Ephemeral],
// a source starts at the present and leaves none of these behind.
//
// # Addresses and capabilities
//
// [CapabilitiesOf] returns what an end declares of itself, such as its [Address]
// and its [Session]. An end of your own declares them with a method Capabilities.
//
// Two URLs have the same [Address.Identity] if they agree in these parts:
//
//   - HTTP and SSE: the scheme, host, port and path. For a client, every query
//     parameter counts too, except token, access_token, api_key, apikey, secret,
//     password, sig and signature, in any letter case.
//   - MQTT: the host, the port, the topic or the filters, and the shared group.
//   - AMQP: the host, port, virtual host, queue, exchange and routing keys.
//   - NATS: the host, port, domain and subject, and a source's stream and consumer.
//   - SQS: the queue and the account, and the region and the endpoint from the URL
//     or the environment. The profile counts unless both account and region are given.
//   - Service Bus: the namespace and the entity.
//   - A file: the absolute path.
package transport
