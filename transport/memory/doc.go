// Package memory is a transport for tests: a queue in the process, which keeps
// a message until it is acknowledged, as a broker does.
//
// To feed a route, give it [Queue.Receiver] as its source, add messages with
// [Queue.Put], and wait with [Queue.WaitEmpty] until it has acknowledged them.
// Closing the receiver returns the rest to the head of the queue.
//
// To see what a route sends, give it [Queue.Sender] as its target, and call
// [Queue.Take]. A [SenderFunc] plays a target that is slow, is down or refuses.
package memory
