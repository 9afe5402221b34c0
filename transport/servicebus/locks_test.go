package servicebus

import (
	"context"
	"fmt"
	"slices"
	"testing"
	"testing/synctest"
	"time"

	"github.com/Azure/azure-sdk-for-go/sdk/messaging/azservicebus"

	"github.com/bridgectl/bridgectl/transport"
	"github.com/bridgectl/bridgectl/transport/internal/session"
	"github.com/bridgectl/bridgectl/transport/transporttest"
)

// A fakeReceiver hands out messages, and notes how each is settled.
type fakeReceiver struct {
	sdkReceiver
	waiting chan *azservicebus.ReceivedMessage
	settled chan string
}

func (f fakeReceiver) ReceiveMessages(ctx context.Context, _ int, _ *azservicebus.ReceiveMessagesOptions) ([]*azservicebus.ReceivedMessage, error) {
	select {
	case m := <-f.waiting:
		return []*azservicebus.ReceivedMessage{m}, nil
	case <-ctx.Done():
		return nil, ctx.Err()
	}
}

func (f fakeReceiver) CompleteMessage(_ context.Context, m *azservicebus.ReceivedMessage, _ *azservicebus.CompleteMessageOptions) error {
	f.settled <- fmt.Sprint("complete ", m.LockToken[0])
	return nil
}

func (f fakeReceiver) AbandonMessage(_ context.Context, m *azservicebus.ReceivedMessage, _ *azservicebus.AbandonMessageOptions) error {
	f.settled <- fmt.Sprint("abandon ", m.LockToken[0])
	return nil
}

func (fakeReceiver) Close(context.Context) error { return nil }

// A fakeSource is a source that connects to a fakeReceiver.
type fakeSource struct {
	*source
	fake fakeReceiver
}

func (q fakeSource) Dial(c *session.Conn) (session.Serve, error) {
	q.current.Set(&reader{&conn{Conn: c, namespace: q.r.namespace}, q.fake, q.fake})
	return c.Serve, nil
}

func TestCloseCompletesWhatIsAcknowledgedAndAbandonsTheRest(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		fake := fakeReceiver{waiting: make(chan *azservicebus.ReceivedMessage), settled: make(chan string, 4)}
		q := fakeSource{&source{r: &Receiver{namespace: namespace{timeout: time.Minute}}}, fake}
		r := session.NewLockingReceiver(q.r.config(transport.Options{}), session.Settling{Batch: 1},
			func(context.Context) (session.LockingSource[*message], error) { return q, nil })
		var in transporttest.Intake
		if err := r.Open(t.Context(), &in); err != nil {
			t.Fatal(err)
		}
		for token := range byte(2) {
			fake.waiting <- &azservicebus.ReceivedMessage{LockToken: [16]byte{token}, RawAMQPMessage: new(azservicebus.AMQPAnnotatedMessage)}
		}
		in.Next(t)
		in.Next(t).Ack()
		r.Close(t.Context())
		close(fake.settled)
		var got []string
		for how := range fake.settled {
			got = append(got, how)
		}
		if want := []string{"complete 1", "abandon 0"}; !slices.Equal(got, want) {
			t.Errorf("the calls are %q; want %q", got, want)
		}
	})
}
