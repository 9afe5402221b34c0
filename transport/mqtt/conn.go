package mqtt

import (
	"bufio"
	"bytes"
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"math"
	"net"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/eclipse/paho.golang/packets"

	"github.com/bridgectl/bridgectl/internal/wait"
	"github.com/bridgectl/bridgectl/transport"
	"github.com/bridgectl/bridgectl/transport/internal/session"
)

// ErrTakenOver is why a session is disconnected when another client connects with its ID.
var ErrTakenOver = errors.New("another client with the same client ID took the session over")

var errClosed = errors.New("the connection is closed")

// A hangup is an end of a connection that a message may have caused.
type hangup struct{ error }

func (h hangup) Unwrap() error { return h.error }

const bufferSize = 64 << 10

// A conn is one connection to a broker. Packets that are queued while a write
// is under way leave together in the next.
type conn struct {
	*session.Conn
	socket    net.Conn
	in        *bufio.Reader
	welcome   *packets.Connack
	keepAlive time.Duration
	v311      bool

	heard   atomic.Bool // since the last ping
	stalled atomic.Bool // the reader waits for room, so silence says nothing
	mute    atomic.Bool // a write has failed
	forget  atomic.Bool // the goodbye is to remove the session

	wake    chan struct{}
	wrote   wait.Signal
	written atomic.Int64 // packets

	mu      sync.Mutex
	out     *bytes.Buffer
	queued  int64 // packets
	leaving bool
}

func newConn(sc *session.Conn, socket net.Conn) *conn {
	c := &conn{Conn: sc, socket: socket, wake: make(chan struct{}, 1), out: new(bytes.Buffer)}
	c.in = bufio.NewReaderSize(c, bufferSize)
	return c
}

// Read counts any byte as a sign that the broker is there, since one large packet can take long.
func (c *conn) Read(p []byte) (int, error) {
	n, err := c.socket.Read(p)
	c.heard.Store(true)
	return n, err
}

// serve passes packets to handle until the connection ends, and returns why it did.
//
// When ctx ends, it writes what is queued and a goodbye, and reads on until the
// broker hangs up. To close with unread input would reset the connection, and
// the broker would never see the last acknowledgements.
func (c *conn) serve(ctx context.Context, handle func(packets.Packet)) error {
	defer context.AfterFunc(ctx, func() { _ = c.queue(goodbye(c.forget.Load())) })()
	var helpers sync.WaitGroup
	helpers.Go(c.writeQueued)
	helpers.Go(c.ping)
	c.Drop(c.read(handle))
	helpers.Wait()
	return context.Cause(c)
}

func goodbye(removeSession bool) *packets.Disconnect {
	bye := &packets.Disconnect{Properties: new(packets.Properties)}
	if removeSession {
		bye.Properties.SessionExpiryInterval = new(uint32(0))
	}
	return bye
}

func (c *conn) read(handle func(packets.Packet)) error {
	for {
		p, err := c.readPacket()
		if err != nil {
			return hangup{fmt.Errorf("the connection broke: %w", err)}
		}
		switch bye, ok := p.(*packets.Disconnect); {
		case !ok:
			handle(p)
		case bye.ReasonCode == packets.DisconnectSessionTakenOver:
			c.Log.Error("session taken over; is the route running twice?", "error", ErrTakenOver) // only an operator can end that
			return ErrTakenOver
		default:
			reason, _, _ := strings.Cut(bye.Reason(), " - ")
			err := fmt.Errorf("the broker disconnected: %s (0x%02X)", reason, bye.ReasonCode)
			if mayBlameMessage(bye.ReasonCode) {
				return hangup{err}
			}
			return err
		}
	}
}

// readPacket reads a plain PUBACK itself, since the library takes a kilobyte for any packet.
func (c *conn) readPacket() (packets.Packet, error) {
	head, err := c.in.Peek(len(pubackHead))
	if err != nil {
		return nil, err
	}
	if string(head) == pubackHead {
		whole, err := c.in.Peek(len(pubackHead) + 2)
		if err != nil {
			return nil, err
		}
		p := &packets.Puback{PacketID: binary.BigEndian.Uint16(whole[len(pubackHead):]), Properties: noProperties}
		_, err = c.in.Discard(len(whole))
		return p, err
	}
	if c.v311 {
		return read311(c.in)
	}
	if head[0]>>4 == packets.PUBLISH {
		return readPublish(c.in)
	}
	p, err := packets.ReadPacket(c.in)
	if err != nil {
		return nil, err
	}
	return p.Content, nil
}

// A puback is the short form of a PUBACK that reports success: pubackHead, and this packet ID.
type puback uint16

const pubackHead = "\x40\x02"

func (id puback) WriteTo(w io.Writer) (int64, error) {
	n, err := w.Write([]byte{pubackHead[0], pubackHead[1], byte(id >> 8), byte(id)})
	return int64(n), err
}

// inVersion returns a packet in the connection's version of MQTT.
func (c *conn) inVersion(p io.WriterTo) io.WriterTo {
	if c.v311 {
		return packet311{p}
	}
	return p
}

// encode adds a packet to those that are queued.
func (c *conn) encode(p io.WriterTo) (size int64, err error) {
	if publish, ok := p.(*packets.Publish); ok && !c.v311 {
		return writePublish(c.out, publish)
	}
	return c.inVersion(p).WriteTo(c.out)
}

// queue has a packet written. It does not block: what can be queued is bounded
// by the messages in flight. Nothing follows a DISCONNECT.
func (c *conn) queue(p io.WriterTo) error {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.leaving || c.Err() != nil {
		return errClosed
	}
	before := c.out.Len()
	size, err := c.encode(p)
	if limit := valueOr(c.welcome.Properties.MaximumPacketSize, math.MaxUint32); err == nil && size > int64(limit) {
		err = fmt.Errorf("the message takes %d bytes, and the broker's limit is %d", size, limit)
	}
	if err != nil {
		c.out.Truncate(before)
		return transport.Permanent(err)
	}
	_, c.leaving = p.(*packets.Disconnect)
	c.queued++
	if before == 0 {
		select {
		case c.wake <- struct{}{}:
		default:
		}
	}
	return nil
}

// flush waits until all that is queued has been written.
func (c *conn) flush(ctx context.Context) error {
	c.mu.Lock()
	queued := c.queued
	c.mu.Unlock()
	ctx, cancel := c.Bind(ctx)
	defer cancel()
	return c.wrote.Until(ctx, func() bool { return c.written.Load() >= queued })
}

func (c *conn) writeQueued() {
	for batch := new(bytes.Buffer); ; {
		select {
		case <-c.wake:
		case <-c.Done():
			return
		}
		c.mu.Lock()
		batch, c.out = c.out, batch
		queued, leaving := c.queued, c.leaving
		c.mu.Unlock()

		if _, err := batch.WriteTo(c.socket); err != nil {
			c.mute.Store(true) // the reader may yet find the broker's reason
			return
		}
		c.written.Store(queued)
		c.wrote.Notify()
		if leaving {
			c.closeWrite()
			return
		}
		if batch.Cap() > 16*bufferSize {
			batch = new(bytes.Buffer)
		}
	}
}

func (c *conn) closeWrite() {
	if half, ok := c.socket.(interface{ CloseWrite() error }); ok {
		_ = half.CloseWrite() // if that fails, so does the reader
	}
}

// ping keeps the connection alive however long the reader is stalled, and ends
// it after one and a half keepalives of silence.
func (c *conn) ping() {
	ticker := c.Clock.NewTicker(c.keepAlive / 2)
	defer ticker.Stop()
	for silent := 0; ; silent++ {
		select {
		case <-ticker.C():
		case <-c.Done():
			return
		}
		if c.heard.Swap(false) || c.stalled.Load() {
			silent = 0
		}
		if silent == 3 || c.mute.Load() {
			c.Drop(errors.New("the broker stopped answering"))
		}
		_ = c.queue(&packets.Pingreq{}) // it fails only as the connection ends
	}
}
