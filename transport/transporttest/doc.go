// Package transporttest is the conformance suite that every transport passes,
// and the tools that a transport's own tests need. It works against live
// servers: it waits only for signals, and gives up on one after a minute.
//
// # The suite
//
// A transport's test calls [Run] with the transport's [Traits], and a function
// that makes a new [Channel] for each check:
//
//	func TestConformance(t *testing.T) {
//		traits := transporttest.Traits{KeepsSubject: true, KeepsOrder: true, Redelivers: true, KeepsWhileClosed: true}
//		transporttest.Run(t, traits, func(*testing.T) transporttest.Channel {
//			q := new(memory.Queue)
//			return transporttest.Channel{
//				Sender:   func() transport.Sender { return q.Sender() },
//				Receiver: func() transport.Receiver { return q.Receiver() },
//			}
//		})
//	}
//
// Every check fails if a goroutine that an end started is still there 5 seconds
// after Close. Idle HTTP connections do not count.
//
// This runs the suite on every transport that needs no other program:
//
//	go test -run Conformance ./transport/...
//
// # Tools
//
// An [Intake] collects a receiver's deliveries. [WaitHealth] and [WaitEvent] wait
// for a session, and [NewSession] plays one. [NewTLSFiles] makes a throwaway
// authority and certificate.
package transporttest
