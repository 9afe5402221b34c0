package nats

import (
	"context"
	"encoding/json"
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/bridgectl/bridgectl/internal/wait"
)

// What one request asks for, and how long it waits at the server.
const (
	pullCount = 1024
	pullBytes = 4 << 20
	pullLife  = 2 * time.Second
)

// A puller asks for messages whenever the queue has room, one request at a time. The
// library's own would keep messages out of sight, where none can keep them in progress.
type puller struct {
	*reader
	subject, inbox string
	request        pullRequest

	state       wait.Guard
	reply       string // where the end of the open request is announced, or "" if none is open
	count, size int    // of what it has brought
	overdue     sorter
	tooSmall    bool // the next message alone is over its bytes
}

type pullRequest struct {
	Batch    int           `json:"batch"`
	MaxBytes int           `json:"max_bytes"`
	Expires  time.Duration `json:"expires"`
}

func newPuller(c *reader, info *jetstream.ConsumerInfo) *puller {
	limits := info.Config
	return &puller{
		reader: c, inbox: nats.NewInbox(), subject: c.r.api() + ".CONSUMER.MSG.NEXT." + info.Stream + "." + info.Name,
		request: pullRequest{within(pullCount, limits.MaxRequestBatch), within(pullBytes, limits.MaxRequestMaxBytes), within(pullLife, limits.MaxRequestExpires)},
	}
}

// within keeps to a limit, if there is one.
func within[N int | time.Duration](n, limit N) N {
	if limit > 0 {
		return min(n, limit)
	}
	return n
}

func (p *puller) run(ctx context.Context) error {
	if err := p.rewind(ctx); err != nil {
		return err
	}
	for number := 0; p.queue.awaitShort(ctx) == nil; number++ {
		if err := p.lookForGap(ctx); err != nil {
			return err
		}
		if err := p.pull(ctx, p.inbox+"."+strconv.Itoa(number)); err != nil {
			return err
		}
	}
	return nil
}

// pull returns when its request has ended.
func (p *puller) pull(ctx context.Context, reply string) error {
	p.state.Do(func() {
		if p.tooSmall {
			p.request.MaxBytes *= 2
		}
		p.reply, p.count, p.size, p.tooSmall = reply, 0, 0, false
	})
	request, _ := json.Marshal(p.request) // it has only numbers
	if err := p.client.PublishRequest(p.subject, reply, request); err != nil {
		return err
	}
	for seen, ended := 0, false; !ended; {
		patient, cancel := p.Clock.WithTimeout(ctx, pullLife+p.r.timeout)
		_ = p.state.Until(patient, func() bool { return p.reply == "" }) // the state says why it returned
		cancel()
		before := seen
		p.state.Do(func() { seen, ended = p.count, p.reply == "" })
		if !ended && (seen == before || ctx.Err() != nil) {
			return fmt.Errorf("the consumer did not answer within %s", p.r.timeout)
		}
	}
	return nil
}

func (p *puller) receive(m *nats.Msg) {
	if m.Reply == "" {
		p.notice(m)
		return
	}
	meta, err := m.Metadata()
	if err != nil {
		p.Drop(fmt.Errorf("a message came that is not from the stream: %w", err))
		return
	}
	d, isNew := p.hold(m, meta)
	p.state.Lock()
	if isNew {
		p.overdue.add(meta.Sequence.Stream, d, p.queue.add)
	}
	p.count++
	p.size += m.Size()
	full := p.count >= p.request.Batch || p.size >= p.request.MaxBytes
	if full {
		p.reply = ""
	}
	p.state.Unlock()
	if full {
		p.state.Changed.Notify()
	}
}

// notice deals with what the server says about a request.
func (p *puller) notice(m *nats.Msg) {
	status, text := m.Header.Get("Status"), m.Header.Get("Description")
	outOfBytes := strings.EqualFold(text, "Message Size Exceeds MaxBytes")
	if status != "408" && !outOfBytes && !strings.EqualFold(text, "Batch Completed") {
		p.Drop(fmt.Errorf("the consumer has stopped delivering: %s %s", status, text))
		return
	}
	p.state.Change(func() {
		if status == "408" { // it has expired, so nothing was left to send
			p.overdue.flush(p.queue.add)
		}
		if m.Subject == p.reply {
			p.reply, p.tooSmall = "", outOfBytes && p.count == 0
		}
	})
}
