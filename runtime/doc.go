// Package runtime runs routes: it takes messages from receivers, through steps, to
// senders. It is the engine of "bridgectl run". It delivers at least once, keeps the
// order, and drains before it stops; docs/guarantees.md has the exceptions.
//
// Describe each [Route], pass them to [New], and call [Runtime.Start] and
// [Runtime.Stop]. [Runtime.Update] adds, replaces and removes routes in between.
// Package transport/open makes receivers and senders from URLs, package steps has
// the usual steps, and package routefile reads whole routes from a file. The module
// is not published, so join a checkout to yours: go work init . ../bridgectl
//
// # Outcomes
//
// A run of the steps ends [Completed], [Stopped] (a step returned [ErrStop], which is
// a success) or [Failed]. [Route.OnComplete] sees the first two, and [Route.OnFailure]
// the third. A panic fails one message. A message that a stop cancels fails with
// [ErrConsumerStopping], and stays at its source.
//
// A sender's plain error is an outage, and the send is retried. [transport.Permanent]
// blames the message, which becomes a dead letter, and [transport.Suspect] has the
// route find out which it is. The first dead letter creates [DefaultStore] in the
// working folder, unless [Config] names another store.
//
// # Waiting without a sleep
//
//   - [Runtime.ReadinessLevel], [Runtime.AtLeast] and [Runtime.DeepHealth] give the
//     state now. [Runtime.WaitLevel] and [Runtime.WaitRouteReady] wait for it.
//   - [Runtime.WaitQuiescent] waits until nothing has been in flight for a while. It
//     does not know of messages that a source has yet to hand over.
//   - [Runtime.Route] returns a [RouteRunner], with [RouteRunner.Started],
//     [RouteRunner.InFlight] and [RouteRunner.IdleChanged].
//   - [RouteRunner.Drainers] returns an [OutboxDrainer] for each target, whose WaitIdle
//     waits for an empty queue.
//   - [RouteRunner.SessionManager] reports each change of an exclusive route's lease.
//
// These waits wake on a signal. The waits for an outbox, which are WaitIdle and
// [QuiescentOptions.Outbox], also poll the store, since it may not report what
// another process has delivered.
//
// # The outbox and several instances
//
// Set [Route.Delivery] to [SharedOutbox] to store every message. [Runtime.Outboxes]
// lists the queues, and [Runtime.ReplayOutbox] delivers one that has lost its route.
// For a route that runs on one instance at a time, set [Route.Exclusive], and give
// each instance the same [Config.Store]. If its source is HTTP, also serve package
// monitor's handler at [Config.Advertise].
//
// # Testing a route
//
// A Queue of package transport/memory keeps a message until it is acknowledged, as a
// broker does, and a SenderFunc plays a target that fails. In a testing/synctest
// bubble, the hour below takes no real time. With live sockets, set [Config.Clock] to
// the fake of package clock/clocktest instead.
//
//	synctest.Test(t, func(t *testing.T) {
//		var in, out memory.Queue
//		rt, err := runtime.New(runtime.Config{}, runtime.Route{
//			ID:    "orders",
//			From:  in.Receiver(),
//			Steps: []runtime.Step{steps.Delay(clock.Real{}, time.Hour)},
//			To:    runtime.To(out.Sender()),
//		})
//		if err != nil {
//			t.Fatal(err)
//		}
//		if err := rt.Start(t.Context()); err != nil {
//			t.Fatal(err)
//		}
//		defer rt.Stop(t.Context())
//
//		in.Put(transport.Envelope{ID: "1"})
//		got, err := out.Take(t.Context(), 1)
//		if err != nil || got[0].ID != "1" {
//			t.Fatalf("got %v, %v", got, err)
//		}
//	})
package runtime
