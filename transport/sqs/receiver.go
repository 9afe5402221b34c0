package sqs

import (
	"context"
	"errors"
	"net/url"
	"strconv"
	"time"

	"github.com/aws/aws-sdk-go-v2/service/sqs"
	"github.com/aws/aws-sdk-go-v2/service/sqs/types"

	"github.com/bridgectl/bridgectl/internal/wait"
	"github.com/bridgectl/bridgectl/transport"
	"github.com/bridgectl/bridgectl/transport/driver"
)

// A Receiver polls a queue, and keeps each message invisible for as long as it holds it.
type Receiver struct {
	transport.Session
	place
	visibility    time.Duration // or 0 for the queue's
	wait, timeout time.Duration

	link    *driver.Link
	started wait.Latch
	keeper  *driver.Keeper[*types.Message]
}

const (
	maxWait           = 20 * time.Second
	maxVisibility     = 12 * time.Hour
	defaultVisibility = 30 * time.Second
)

// NewReceiver returns a receiver of the queue that u names. Its parameters are
// region, endpoint, profile, account, timeout, visibility and wait.
func NewReceiver(u *url.URL, opts transport.Options) (*Receiver, error) {
	p := driver.NewParams(u.RawQuery)
	r := &Receiver{
		place: newPlace(u, p), timeout: p.Duration("timeout", 30*time.Second),
		visibility: p.Duration("visibility", 0), wait: p.Duration("wait", maxWait),
	}
	if r.wait%time.Second != 0 || r.wait > maxWait || r.visibility%time.Second != 0 || r.visibility > maxVisibility {
		p.Fail(errors.New("the URL parameters wait, up to 20s, and visibility, up to 12h, are in whole seconds"))
	}
	r.link = driver.NewLink(r.name, opts)
	r.Session = r.link
	return r, p.Err()
}

// Capabilities declares what it is and can do.
func (r *Receiver) Capabilities() transport.Capabilities {
	return transport.Capabilities{Address: r.address(), Session: r, Consumes: true}
}

// Open implements [transport.Receiver].
func (r *Receiver) Open(ctx context.Context, intake transport.Intake) error {
	client, err := r.newClient(ctx)
	if err != nil {
		return err
	}
	q := &lender{client: client, log: r.link.Log}
	keeper := &driver.Keeper[*types.Message]{Queue: q, Link: r.link, Batch: maxEntries, Linger: 200 * time.Millisecond, Timeout: r.timeout}
	err = r.link.Start(ctx, func(ctx, abort context.Context) error { return r.poll(ctx, abort, q, keeper, intake) }, keeper.Run)
	if err == nil {
		r.keeper = keeper
	}
	return err
}

func (r *Receiver) poll(ctx, abort context.Context, q *lender, keeper *driver.Keeper[*types.Message], intake transport.Intake) error {
	url, err := r.find(ctx, q.client, r.link, r.timeout)
	if err != nil {
		return err
	}
	if q.url == "" { // it stays the same, and the keeper reads it from now on
		q.url, q.visibility = url, r.visibilityOf(ctx, q.client, url)
	}
	in := &sqs.ReceiveMessageInput{
		QueueUrl: &q.url, MaxNumberOfMessages: maxEntries, VisibilityTimeout: int32(q.visibility.Seconds()),
		MessageAttributeNames:       []string{"All"},
		MessageSystemAttributeNames: []types.MessageSystemAttributeName{types.MessageSystemAttributeNameMessageGroupId},
	}
	// A poll that is given up may still take messages, which then stay hidden.
	// So a stop sees one through if it is short.
	patience := ctx
	if r.wait == time.Second {
		patience = abort
	}
	// The first poll does not wait, and so soon proves the right to receive.
	for first := true; ; first, in.WaitTimeSeconds = false, int32(r.wait.Seconds()) {
		polling, cancel := r.link.Clock.WithTimeout(patience, r.wait+r.timeout)
		out, err := q.client.ReceiveMessage(polling, in)
		cancel()
		if err != nil {
			return err
		}
		if first {
			r.link.Up(r.name)
			r.started.Set(true)
		}
		messages := make([]*types.Message, len(out.Messages))
		for i := range messages {
			messages[i] = &out.Messages[i]
		}
		err = keeper.Lend(ctx, intake, messages, q.visibility, func(m *types.Message) transport.Delivery {
			return transport.Delivery{Envelope: envelopeOf(m, r.name)}
		})
		if err != nil {
			return err
		}
	}
}

// visibilityOf returns the URL's timeout, the queue's, or the default if that is 0 or may not be read.
func (r *Receiver) visibilityOf(ctx context.Context, client *sqs.Client, url string) time.Duration {
	if r.visibility > 0 {
		return r.visibility
	}
	ctx, cancel := r.link.Clock.WithTimeout(ctx, r.timeout)
	defer cancel()
	const name = types.QueueAttributeNameVisibilityTimeout
	if out, err := client.GetQueueAttributes(ctx, &sqs.GetQueueAttributesInput{QueueUrl: &url, AttributeNames: []types.QueueAttributeName{name}}); err == nil {
		if seconds, _ := strconv.Atoi(out.Attributes[string(name)]); seconds > 0 {
			return time.Duration(seconds) * time.Second
		}
	}
	return defaultVisibility
}

// Started implements [transport.Receiver].
func (r *Receiver) Started() <-chan struct{} { return r.started.Done() }

// Close makes what is not acknowledged visible again.
func (r *Receiver) Close(ctx context.Context) error {
	r.link.Stop(ctx)
	r.started.Set(false)
	if r.keeper != nil {
		r.keeper.Close(ctx)
	}
	return nil
}
