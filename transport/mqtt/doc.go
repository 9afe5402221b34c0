// Package mqtt is the transport for mqtt:// and mqtts://. It speaks MQTT 5, and
// with the parameter version=3.1.1, that version. docs/mqtt.md describes its URLs.
//
// It drives paho's packet codec itself, because paho's client can neither send
// acknowledgements in order without a timer nor pipeline publishes in order.
//
// # Wire format
//
// A valid ID has 1 to 256 bytes of UTF-8 without control characters. A source takes
// the first valid one of the user property mqtt.message-id and the correlation
// data. With neither, each delivery gets a new UUID.
//
//   - A user property is a header of that name. Repeated values are joined with ", ".
//   - Correlation data is the header x-bridge.correlation-id if it is a valid ID,
//     and otherwise mqtt.correlation-data, in base64.
//   - The content type is both content-type and mqtt.content-type. If they differ,
//     a target takes the latter, and writes the former as a user property.
//   - The user property content-encoding, in any letter case, is content-encoding.
//   - The retain flag is mqtt.retain: true. A target sets the flag only if its
//     broker has retained messages.
//
// # Errors
//
// A message is to blame if the broker calls its topic or its payload format invalid,
// or if it has a Unicode noncharacter in its topic or headers. It is suspect if the
// broker answers "not authorized" or gives no reason. The oldest publish without an
// answer is suspect if the connection breaks, or if the broker disconnects over a
// topic, a size, a format or a right. A timeout, a full quota and a busy broker
// blame no message.
//
// # Pressure
//
// With 10 unacknowledged messages, a source has its route store them if the target
// is down. With 500, the whole prefetch or a full buffer, it also does so if the
// target is slow. In MQTT 3.1.1, half the prefetch is enough.
//
// # Subscriptions
//
// At a start, the broker's answer to the subscriptions may wait behind a backlog.
// Once its buffer is full, the source counts as subscribed until it reads a refusal.
//
// A source finds a removed filter through its subscription identifier. If the broker
// has none, or the filter has over 14 levels before any #, the subscription stays
// and its messages arrive with a warning. Only a new session ends that.
//
// An ephemeral source has a session of its own, and adds a random suffix to any
// client_id. It skips retained messages. It removes its session when it closes, and
// after a crash the session expires in 5 minutes. [Receiver.MostBehind] tells a
// tester whether the broker may have dropped messages for its sake.
//
// # Moving from a former session
//
// With [transport.Options.FormerRoute], a source subscribes in its own session,
// unsubscribes the former one, delivers that one's backlog first, and removes it once
// it is quiet. After a stop or a crash, the next start goes on with the move. What is
// published while both are subscribed arrives twice, and newer messages may overtake
// a backlog that the broker interrupts.
package mqtt
