package mqtt

import (
	"cmp"
	"crypto/sha256"
	"crypto/tls"
	"errors"
	"fmt"
	"math"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/eclipse/paho.golang/packets"

	"github.com/bridgectl/bridgectl/internal/netaddr"
	"github.com/bridgectl/bridgectl/transport"
	"github.com/bridgectl/bridgectl/transport/internal/params"
	"github.com/bridgectl/bridgectl/transport/internal/session"
)

// ErrVersion is why a session cannot connect to a broker that lacks MQTT 5.
var ErrVersion = errors.New("the broker does not speak MQTT 5")

var (
	errLacks5   = transport.Permanent(fmt.Errorf("%w; for MQTT 3.1.1, add ?version=3.1.1 to the URL", ErrVersion))
	errLacks311 = transport.Permanent(errors.New("the broker does not speak MQTT 3.1.1; for MQTT 5, take version out of the URL"))
	errNotMQTT  = errors.New("the server's answer is not MQTT")
)

// A broker is what a receiver's and a sender's URL have in common.
type broker struct {
	scheme    string
	address   string
	user      *url.Userinfo
	tls       *tls.Config
	clientID  string
	v311      bool // it speaks MQTT 3.1.1
	qos       byte
	keepAlive time.Duration
	timeout   time.Duration
}

func newBroker(u *url.URL, p *params.Reader) broker {
	b := broker{
		scheme: u.Scheme, address: netaddr.HostPort(u, "1883"), user: u.User,
		qos: byte(p.Int("qos", 1, 0, 2)), clientID: p.String("client_id"),
		keepAlive: p.Duration("keepalive", 30*time.Second), timeout: p.Duration("timeout", 10*time.Second),
	}
	switch p.String("version") {
	case "", "5":
	case "3.1.1":
		b.v311 = true
	default:
		p.Fail(errors.New("the URL parameter version must be 5 or 3.1.1"))
	}
	if _, hasPassword := u.User.Password(); b.v311 && hasPassword && u.User.Username() == "" {
		p.Fail(errors.New("MQTT 3.1.1 has no password without a user name"))
	}
	if u.Scheme == "mqtts" {
		b.address, b.tls = netaddr.HostPort(u, "8883"), p.ClientTLS()
	}
	if u.Hostname() == "" {
		p.Fail(errors.New("the URL has no host"))
	}
	if port, err := strconv.ParseUint(u.Port(), 10, 16); u.Port() != "" && (err != nil || port == 0) {
		p.Fail(errors.New("the URL's port must be from 1 to 65535"))
	}
	if b.keepAlive < time.Second || b.keepAlive > math.MaxUint16*time.Second {
		p.Fail(errors.New("the URL parameter keepalive must be from 1s to 18h"))
	}
	return b
}

// deriveID returns a client ID with the 23 letters and digits that every broker must accept.
func (b *broker) deriveID(parts ...string) string {
	sum := sha256.Sum256([]byte(strings.Join(append(parts, strings.ToLower(b.address), b.user.Username()), "\x00")))
	return fmt.Sprintf("bridgectl%x", sum[:7])
}

// connect dials the broker and opens a session with hello, which it completes.
func (b *broker) connect(sc *session.Conn, hello *packets.Connect) (*conn, error) {
	socket, err := sc.Dial(b.address, b.tls)
	if err != nil {
		return nil, err
	}
	password, hasPassword := b.user.Password()
	hello.ProtocolName, hello.ProtocolVersion = "MQTT", 5
	hello.KeepAlive = uint16(b.keepAlive / time.Second)
	hello.Username, hello.UsernameFlag = b.user.Username(), b.user.Username() != ""
	hello.Password, hello.PasswordFlag = []byte(password), hasPassword

	c := newConn(sc, socket)
	c.v311 = b.v311
	if c.welcome, err = c.greet(hello); err != nil {
		return nil, err
	}
	c.keepAlive = cmp.Or(time.Duration(valueOr(c.welcome.Properties.ServerKeepAlive, 0))*time.Second, b.keepAlive)
	return c, nil
}

func (c *conn) greet(hello *packets.Connect) (*packets.Connack, error) {
	if _, err := c.inVersion(hello).WriteTo(c.socket); err != nil {
		return nil, err
	}
	switch head, err := c.in.Peek(2); {
	case err != nil && c.v311:
		return nil, fmt.Errorf("the server hung up without an answer; it may want TLS: %w", err)
	case err != nil:
		return nil, fmt.Errorf("the server hung up without an answer; it may want TLS, or not speak MQTT 5 and need ?version=3.1.1: %w", err)
	case head[0] != packets.CONNACK<<4:
		return nil, errNotMQTT
	case c.v311:
		return readWelcome311(c.in)
	case head[1] == 2: // the length of the answer in MQTT 3
		return nil, errLacks5
	}
	answer, err := packets.ReadPacket(c.in)
	if err != nil {
		return nil, err
	}
	switch welcome, _ := answer.Content.(*packets.Connack); welcome.ReasonCode {
	case packets.ConnackSuccess:
		return welcome, nil
	case packets.ConnackUnsupportedProtocolVersion:
		return nil, errLacks5
	default:
		return nil, refusal("the connection", welcome.ReasonCode, welcome.Reason())
	}
}

// refusal words a reason code with the start of the standard's text for it.
func refusal(what string, code byte, reason string) error {
	name, _, _ := strings.Cut(reason, " - ")
	return fmt.Errorf("the broker refused %s: %s (0x%02X)", what, cmp.Or(strings.TrimSuffix(name, "."), "no known reason"), code)
}

// valueOr returns a property of a packet, or what its absence means.
func valueOr[T any](property *T, absent T) T {
	if property == nil {
		return absent
	}
	return *property
}

// addressOf returns the address of a topic, or of some filters.
func (b *broker) addressOf(group string, topics ...string) transport.Address {
	server := "mqtt://" + netaddr.Canonical(b.address)
	return transport.Address{
		Identity: fmt.Sprintf("%s %q %q", server, group, slices.Sorted(slices.Values(topics))),
		Display:  b.scheme + "://" + b.address + "/" + strings.Join(topics, ","),
		Server:   server,
	}
}
