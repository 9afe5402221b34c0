package sqs

import (
	"cmp"
	"context"
	"errors"
	"log/slog"
	"net/url"
	"strconv"
	"time"

	"github.com/aws/aws-sdk-go-v2/service/sqs"
	"github.com/aws/aws-sdk-go-v2/service/sqs/types"

	"github.com/bridgectl/bridgectl/transport"
	"github.com/bridgectl/bridgectl/transport/internal/params"
	"github.com/bridgectl/bridgectl/transport/internal/session"
)

// A Receiver polls a queue, and keeps each message invisible for as long as it holds it.
type Receiver struct {
	*session.Receiver
	place
	visibility    time.Duration // or 0 for the queue's
	wait, timeout time.Duration
}

const (
	maxWait           = 20 * time.Second
	maxVisibility     = 12 * time.Hour
	defaultVisibility = 30 * time.Second
)

// NewReceiver returns a receiver of the queue that u names. Its parameters are
// region, endpoint, profile, account, timeout, visibility and wait.
func NewReceiver(u *url.URL, opts transport.Options) (*Receiver, error) {
	p := params.Parse(u.RawQuery, opts.Dir)
	r := &Receiver{
		place:      newPlace(u, p),
		visibility: p.Duration("visibility", 0), wait: p.Duration("wait", maxWait),
	}
	if r.wait%time.Second != 0 || r.wait > maxWait || r.visibility%time.Second != 0 || r.visibility > maxVisibility {
		p.Fail(errors.New("the URL parameters wait, up to 20s, and visibility, up to 12h, are in whole seconds"))
	}
	config := r.config(p, opts)
	config.Capabilities.Consumes = true
	r.timeout = config.Timeout
	r.Receiver = session.NewLockingReceiver(config, session.Settling{Batch: maxEntries, Linger: 200 * time.Millisecond}, r.open)
	return r, p.Err()
}

func (r *Receiver) open(ctx context.Context) (session.LockingSource[*types.Message], error) {
	client, err := r.newClient(ctx)
	return &source{r: r, client: client}, err
}

// A source is the queue from one Open to its Close.
type source struct {
	r       *Receiver
	client  *sqs.Client
	current session.Current[*session.Conn]
	polled  *session.Conn // the last one on which a poll succeeded

	// The first dial sets these.
	log        *slog.Logger
	url        string
	visibility time.Duration
	firstWait  int32 // in seconds
}

func (q *source) Dial(c *session.Conn) (session.Serve, error) {
	url, err := q.r.find(c, q.client)
	if err != nil {
		return nil, err
	}
	if q.url == "" {
		q.log, q.url = c.Log, url
		q.readSettings(c)
	}
	q.current.Set(c)
	return c.Serve, nil
}

func (q *source) Receive(ctx context.Context) (messages []*types.Message, ttl time.Duration) {
	c, err := q.current.Await(ctx)
	if err != nil {
		return nil, 0
	}
	in := &sqs.ReceiveMessageInput{
		QueueUrl: &q.url, MaxNumberOfMessages: maxEntries, VisibilityTimeout: int32(q.visibility.Seconds()),
		MessageAttributeNames:       []string{"All"},
		MessageSystemAttributeNames: []types.MessageSystemAttributeName{types.MessageSystemAttributeNameMessageGroupId},
	}
	// The first poll is short, and so soon proves the right to receive.
	in.WaitTimeSeconds = q.firstWait
	if q.polled == c {
		in.WaitTimeSeconds = int32(q.r.wait.Seconds())
	}
	// A poll that is given up may still take messages, which then stay hidden.
	// So a stop sees one through if it is short.
	patience := ctx
	if q.r.wait == time.Second || in.WaitTimeSeconds == 1 {
		patience = c
	}
	polling, cancel := c.Clock.WithTimeout(patience, q.r.wait+q.r.timeout)
	defer cancel()
	out, err := q.client.ReceiveMessage(polling, in)
	if err != nil {
		if ctx.Err() == nil {
			c.Drop(err)
		}
		return nil, 0
	}
	if q.polled != c {
		q.polled = c
		c.Up(q.r.name)
	}
	for i := range out.Messages {
		messages = append(messages, &out.Messages[i])
	}
	return messages, q.visibility
}

func (q *source) Envelope(m *types.Message) transport.Envelope { return envelopeOf(m, q.r.name) }

// readSettings asks for the queue's own, and does without them if they may not be read.
func (q *source) readSettings(ctx context.Context) {
	const visibility, wait = types.QueueAttributeNameVisibilityTimeout, types.QueueAttributeNameReceiveMessageWaitTimeSeconds
	var settings map[string]string
	if out, err := q.client.GetQueueAttributes(ctx, &sqs.GetQueueAttributesInput{QueueUrl: &q.url, AttributeNames: []types.QueueAttributeName{visibility, wait}}); err == nil {
		settings = out.Attributes
	}
	seconds, _ := strconv.Atoi(settings[string(visibility)]) // 0 if it is absent
	q.visibility = cmp.Or(q.r.visibility, time.Duration(seconds)*time.Second, defaultVisibility)
	// The SDK leaves out a wait of 0, and then the queue's own applies.
	if settings[string(wait)] != "0" {
		q.firstWait = 1
	}
}
