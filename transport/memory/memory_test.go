package memory_test

import (
	"context"
	"errors"
	"fmt"
	"log"
	"testing"
	"testing/synctest"

	"github.com/bridgectl/bridgectl/transport"
	"github.com/bridgectl/bridgectl/transport/internal/session"
	"github.com/bridgectl/bridgectl/transport/memory"
	"github.com/bridgectl/bridgectl/transport/transporttest"
)

func Example() {
	ctx := context.Background()
	var queue memory.Queue
	if err := transport.Send(ctx, queue.Sender(), transport.Envelope{Payload: []byte("hello")}); err != nil {
		log.Fatal(err)
	}
	messages, err := queue.Take(ctx, 1)
	fmt.Printf("%s %v\n", messages[0].Payload, err)
	// Output: hello <nil>
}

func TestConformance(t *testing.T) {
	traits := transporttest.Traits{KeepsSubject: true, KeepsOrder: true, Redelivers: true, KeepsWhileClosed: true}
	transporttest.Run(t, traits, func(*testing.T) transporttest.Channel {
		q := new(memory.Queue)
		return transporttest.Channel{
			Sender:   func() transport.Sender { return q.Sender() },
			Receiver: func() transport.Receiver { return q.Receiver() },
		}
	})
}

func TestTakeWaitsForAllAndTakesNoneIfCancelled(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var q memory.Queue
		q.Put(transport.Envelope{ID: "a"})
		ctx, cancel := context.WithCancel(t.Context())
		cancel()
		if got, err := q.Take(ctx, 2); !errors.Is(err, context.Canceled) || q.Len() != 1 {
			t.Fatalf("Take = %v, %v, and left %d", got, err, q.Len())
		}
		go func() {
			synctest.Wait()
			q.Put(transport.Envelope{ID: "b"}, transport.Envelope{ID: "c"})
		}()
		if got, err := q.Take(t.Context(), 2); err != nil || got[0].ID+got[1].ID != "ab" || q.Len() != 1 {
			t.Errorf("Take = %v, %v, and left %d", got, err, q.Len())
		}
	})
}

func TestWaitEmptyWaitsForTheAck(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var q memory.Queue
		var in transporttest.Intake
		q.Put(transport.Envelope{})
		r := q.Receiver()
		if err := r.Open(t.Context(), &in); err != nil {
			t.Fatal(err)
		}
		defer r.Close(t.Context())
		if err := r.Open(t.Context(), &in); !errors.Is(err, session.ErrOpen) {
			t.Errorf("a second Open = %v", err)
		}
		empty := make(chan error, 1)
		go func() { empty <- q.WaitEmpty(t.Context()) }()
		synctest.Wait()
		if len(empty) > 0 {
			t.Fatal("the queue is empty while a receiver holds its message")
		}
		in.Next(t).Ack()
		if err := <-empty; err != nil {
			t.Error(err)
		}
	})
}

func TestSenderFuncGoesOnOnlyAfterAPermanentError(t *testing.T) {
	outcomes := map[string]error{"b": transport.Permanent(errors.New("refused")), "d": errors.New("down")}
	var tried string
	errs := memory.SenderFunc(func(_ context.Context, e transport.Envelope) error {
		tried += e.ID
		return outcomes[e.ID]
	}).Send(t.Context(), []transport.Envelope{{ID: "a"}, {ID: "b"}, {ID: "c"}, {ID: "d"}, {ID: "e"}})
	if got, want := fmt.Sprint(tried, errs), "abcd[<nil> refused <nil> down down]"; got != want {
		t.Errorf("got %s; want %s", got, want)
	}
}
