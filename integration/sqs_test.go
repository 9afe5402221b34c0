//go:build integration

package integration

import (
	"context"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	awssqs "github.com/aws/aws-sdk-go-v2/service/sqs"
	"github.com/aws/aws-sdk-go-v2/service/sqs/types"

	"github.com/bridgectl/bridgectl/transport"
	"github.com/bridgectl/bridgectl/transport/sqs"
	"github.com/bridgectl/bridgectl/transport/transporttest"
)

func TestSQS(t *testing.T) {
	m := startMoto(t)
	for name, test := range map[string]func(*testing.T){
		"Standard":       func(t *testing.T) { m.conforms(t, "") },
		"FIFO":           func(t *testing.T) { m.conforms(t, ".fifo") },
		"LongStep":       m.longStep,
		"Kills":          m.kills,
		"ForeignMessage": m.foreignMessage,
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			test(t)
		})
	}
}

func (q motoQueue) channel(t *testing.T, receiverParams string) transporttest.Channel {
	opts := transport.Options{Logger: slog.New(slog.DiscardHandler)}
	return transporttest.Channel{
		Sender: func() transport.Sender {
			s, err := sqs.NewSender(q.url(""), opts)
			if err != nil {
				t.Fatal(err)
			}
			return s
		},
		Receiver: func() transport.Receiver {
			r, err := sqs.NewReceiver(q.url(receiverParams), opts)
			if err != nil {
				t.Fatal(err)
			}
			return r
		},
	}
}

func (m moto) conforms(t *testing.T, suffix string) {
	fifo := suffix != ""
	traits := transporttest.Traits{
		KeepsOrder: fifo, OneAtATime: fifo, Redelivers: true, KeepsWhileClosed: true,
		Impossible: &transport.Envelope{ID: "impossible", Payload: make([]byte, 1<<20)},
	}
	transporttest.Run(t, traits, func(t *testing.T) transporttest.Channel {
		// What is not released stays hidden for longer than the suite waits.
		return m.queue(t, suffix).channel(t, "wait=1s&visibility=10m")
	})
}

func (m moto) put(t *testing.T, q motoQueue, body string) {
	t.Helper()
	if _, err := m.SendMessage(t.Context(), &awssqs.SendMessageInput{QueueUrl: q.awsURL, MessageBody: &body}); err != nil {
		t.Fatal(err)
	}
}

// poll is another consumer's long poll.
func (m moto) poll(t *testing.T, q motoQueue, d time.Duration) []types.Message {
	t.Helper()
	out, err := m.ReceiveMessage(t.Context(), &awssqs.ReceiveMessageInput{QueueUrl: q.awsURL, WaitTimeSeconds: int32(d.Seconds())})
	if err != nil {
		t.Fatal(err)
	}
	return out.Messages
}

func (m moto) longStep(t *testing.T) {
	const visibility = 6 * time.Second
	q, intake := m.queue(t, ""), new(transporttest.Intake)
	r := q.channel(t, fmt.Sprint("wait=1s&visibility=", visibility)).Receiver()
	if err := r.Open(t.Context(), intake); err != nil {
		t.Fatal(err)
	}
	defer r.Close(context.WithoutCancel(t.Context()))
	m.put(t, q, "slow")
	d := intake.Next(t)
	if taken := m.poll(t, q, 3*visibility); len(taken) > 0 { // this is the step
		t.Fatal("another consumer got the message while it was held")
	}
	d.Ack()
	m.put(t, q, "next")
	if got := intake.Next(t).Payload; string(got) != "next" {
		t.Errorf("%q arrived again", got)
	}
}

func (m moto) kills(t *testing.T) {
	from, to, path := m.queue(t, ""), m.queue(t, ""), filepath.Join(t.TempDir(), "kills.yaml")
	text := fmt.Sprintf(`
send: %s
receive: %s
count: 400
timeout: 1m
processes:
  - name: bridge
    run: bridgectl run --from %s --to %s --monitor :0 --store ${work}/bridge.db
    ready: {output: msg=ready}
faults:
  - {every: 100 sent, times: 3, kill: bridge}
`, from.url(""), to.url(""), from.url("visibility=5s"), to.url(""))
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	o := startTest(t, path).expect(t, "pass")
	t.Logf("%d sent, %d duplicated", o.Counts.Sent, o.Counts.Duplicated)
	if len(o.Faults) != 3 || o.NotOwed > 0 {
		t.Errorf("there were %d kills, and %d sends failed", len(o.Faults), o.NotOwed)
	}
}

func (m moto) foreignMessage(t *testing.T) {
	q := m.queue(t, "")
	m.put(t, q, "a real order")
	b := startTest(t, "--send", q.url("").String(), "--receive", q.url("wait=1s&visibility=10m").String())
	if status := b.wait(); status != 2 || !strings.Contains(b.stderr.String(), "not test traffic") {
		t.Errorf("status %d; want 2, and the reason\n%s", status, &b.stderr)
	}
	if left := m.poll(t, q, 0); len(left) != 1 || aws.ToString(left[0].Body) != "a real order" {
		t.Errorf("the next consumer gets %d messages, and not the order", len(left))
	}
}
