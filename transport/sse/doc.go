// Package sse is the transport for sse:// and sses://, server-sent events over
// HTTP and HTTPS. As a target it serves events, and as a source it is a client.
// docs/transports.md describes its URLs.
//
// The protocol has no acknowledgement, so a message that is on its way when a
// connection breaks is lost.
//
// # Wire format
//
// An event has no name. Its fields are these:
//
//   - "id:" and "subject:", percent-encoded.
//   - "header: NAME VALUE" for each header, percent-encoded.
//   - "data:" for each line of the payload, so a newline cannot forge an event.
//   - "encoding: base64" and one "data:", if the payload has a carriage return or
//     is not UTF-8.
//
// # Target
//
// A target accepts a message once it is flushed to one client. It sends no
// heartbeats, and ignores Last-Event-ID. [Sender.WaitClientConnected] waits for
// clients, and [Sender.Dropped] counts those that fell behind.
//
// # Source
//
// A source connects again after a break, after an event over max_body, and after
// any answer but 200 with text/event-stream. It follows no redirect, and ignores
// "retry:". An event's name is the subject unless the event has a "subject:".
package sse
