// Package servicebus is the transport for servicebus://, on Azure's SDK.
// docs/servicebus.md describes its URLs. A host with no dot and no port, other than
// localhost, gets .servicebus.windows.net. For an emulator, a connection string says
// UseDevelopmentEmulator=true.
//
// # Wire format
//
//   - A message ID that is a number or a UUID becomes its text, and bytes that are not
//     UTF-8 become hexadecimal. A message without a subject gets the entity's path.
//   - A property that is a time or a DateTimeOffset is read in RFC 3339, a decimal as
//     19.99, a TimeSpan as 90s, and a char or a Uri as its text. Other types that are
//     neither text nor bytes become JSON. A target writes strings.
//   - The content type is also the header servicebus.content-type, which wins if it
//     differs from content-type.
//   - A body's data sections are joined. An AMQP value is read like a property, and
//     AMQP sequences become one JSON array.
//
// A header for one of the service's own properties travels as an application property
// if it is empty or over 128 bytes. So does a content type or encoding that is not ASCII.
//
// An ID travels in x-bridge.message-id whenever the message ID cannot be it: if it is
// over 128 bytes, equals the correlation ID, or is replaced for the sake of duplicate
// detection. For that, a target remembers at least its latest 32,768 IDs.
//
// # Locks
//
// A source renews a lock at each third of its period, and at least every 20 seconds,
// also over a new connection. A message whose lock is lost arrives again, with a
// warning. A graceful stop completes what is acknowledged, and abandons the rest.
//
// Once a message has come back, the source has its route store messages if the target
// is down. From the fifth return, it also does so if the target is slow.
//
// # Errors
//
// A message fails for good if the service rejects it for its size or as a bad argument.
// It is suspect after a broken connection, amqp:not-allowed, internal-error,
// decode-error, invalid-field, not-implemented or precondition-failed. Any other refusal,
// such as that of a full or busy entity, is an outage.
//
// # Testing
//
// The tests run over the wire against a fake, which needs Node.js:
//
//	npm ci --prefix integration/servicebus
//	go test -tags integration ./integration -run ServiceBus
//
// For a real namespace, name a queue without sessions or duplicate detection. The test
// deletes every message in it.
//
//	SERVICEBUS_TEST_CONNECTION_STRING='Endpoint=sb://...' SERVICEBUS_TEST_QUEUE=scratch \
//	  go test -tags integration ./integration -run ServiceBusRealNamespace -timeout 30m
package servicebus
