package transporttest

import (
	"slices"
	"sync"

	"github.com/bridgectl/bridgectl/internal/wait"
	"github.com/bridgectl/bridgectl/transport"
)

// several is how many messages a check may hold without acknowledging them.
func (r *rig) several() int {
	if r.OneAtATime {
		return 1
	}
	return 6
}

func acksInAnyOrder(r *rig) {
	messages := r.messages("acked", r.several())
	accepted := r.send(messages...)
	var held []transport.Delivery
	r.take(r.KeepsOrder, messages, func(d transport.Delivery) { held = append(held, d) })

	// The later half backwards, and then the rest at once.
	slices.Reverse(held)
	var acks sync.WaitGroup
	for i, d := range held {
		if i < len(held)/2 {
			d.Ack()
		} else {
			acks.Go(d.Ack)
		}
	}
	acks.Wait()
	accepted()
	r.restart()
	r.expectNoMore()
}

func redelivery(r *rig) {
	r.pass(r.messages("acked", 2)...)
	messages := r.messages("held", r.several())
	r.hold(messages...)
	r.restart()
	r.expectBeforeSentinel(messages...)
}

// ackAfterGap lets the acknowledged message come back as well, as it does from
// a source that can only acknowledge in order.
func ackAfterGap(r *rig) {
	messages := r.messages("held", 2)
	held := r.hold(messages...)
	if !r.same(held[0].Envelope, messages[0]) {
		slices.Reverse(messages)
	}
	held[1].Ack()
	r.restart()
	d := r.intake.Next(r)
	if r.same(d.Envelope, messages[1]) {
		d = r.intake.Next(r)
	}
	r.compare(d.Envelope, messages[0])
}

func lateAck(r *rig) {
	message := r.message("held")
	outcomes := r.start(message)
	var late transport.Delivery
	r.take(true, []transport.Envelope{message}, func(d transport.Delivery) { late = d })
	r.closeReceiver()
	await(r, outcomes, "Send to return")
	r.openReceiver()
	if !r.Redelivers {
		late.Ack()
		r.expectNoMore()
		return
	}
	// The second delivery may have the first one's number, on another connection.
	r.take(true, []transport.Envelope{message}, func(transport.Delivery) { late.Ack() })
	r.restart()
	r.expectBeforeSentinel(message)
}

func closeWhileFull(r *rig) {
	r.closeReceiver()
	full, message := new(fullIntake), r.message("offered")
	r.openWith(full, &full.Intake)
	outcomes := r.start(message)
	await(r, full.offered.Done(), "a message")
	r.closeReceiver()
	if !wait.Closed(full.givenUp.Done()) {
		r.Fatal("Close returned while the intake was still being offered a message")
	}
	await(r, outcomes, "Send to return")
	if r.Redelivers {
		r.restart()
		r.expectBeforeSentinel(message)
	}
}

func sentWhileClosed(r *rig) {
	r.closeReceiver()
	messages := r.messages("waiting", 5)
	r.send(messages...)()
	r.restart()
	r.expectBeforeSentinel(messages...)
}

// expectBeforeSentinel is expect for messages that the source holds already. It
// need not wait to find that one is lost, if the source keeps order.
func (r *rig) expectBeforeSentinel(messages ...transport.Envelope) {
	r.Helper()
	sentinel := r.message("sentinel")
	accepted := r.send(sentinel)
	r.expect(r.KeepsOrder, append(messages, sentinel)...)
	accepted()
}
