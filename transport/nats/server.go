package nats

import (
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io/fs"
	"net"
	"net/url"
	"os"
	"strings"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/bridgectl/bridgectl/internal/netaddr"
	"github.com/bridgectl/bridgectl/transport"
	"github.com/bridgectl/bridgectl/transport/internal/params"
	"github.com/bridgectl/bridgectl/transport/internal/session"
)

// A server is what a receiver's and a sender's URL have in common.
type server struct {
	scheme, address string
	subject         string
	jetStream       bool
	domain          string
	declare         string // the name of the stream to make, if none holds the subject
	login           nats.Option
	tls             *tls.Config
	tlsFirst        bool

	heartbeat, timeout time.Duration
}

func newServer(u *url.URL, p *params.Reader) server {
	s := server{
		scheme: u.Scheme, address: netaddr.HostPort(u, "4222"), subject: strings.TrimPrefix(u.Path, "/"),
		jetStream: p.Bool("jetstream", true), login: login(u.User, p),
		heartbeat: p.Duration("heartbeat", 10*time.Second), timeout: p.Duration("timeout", 30*time.Second),
	}
	if s.jetStream {
		s.domain, s.declare = nameParameter(p, "domain"), nameParameter(p, "declare")
	}
	if u.Scheme == "natss" {
		s.tls, s.tlsFirst = p.ClientTLS(), p.Bool("tls_first", false)
	}
	switch {
	case u.Hostname() == "":
		p.Fail(errors.New("the URL has no host"))
	case strings.Contains(u.Host, ","):
		p.Fail(errors.New("the URL has several hosts; give one name, which may resolve to several"))
	case strings.Contains(u.EscapedPath(), "@"): // a part of a secret would be taken for the subject, and shown
		p.Fail(errors.New("the URL has an @ after a /; write %2F for a / in a token or a password, and %40 for an @ in a subject"))
	case u.Fragment != "":
		p.Fail(errors.New("the URL has a #; the wildcards of NATS are * and >, and %23 stands for a #"))
	}
	return s
}

// login returns the option for the URL's credentials, or nil. As for other NATS
// clients, a user without a password is a token.
func login(user *url.Userinfo, p *params.Reader) nats.Option {
	var ways []nats.Option
	if password, ok := user.Password(); ok {
		ways = append(ways, nats.UserInfo(user.Username(), password))
	} else if user != nil {
		ways = append(ways, nats.Token(user.Username()))
	}
	if token := p.String("token"); token != "" {
		ways = append(ways, nats.Token(strings.TrimSpace(token)))
	}
	if path := p.File("creds"); path != "" {
		if err := checkCredentials(path); err != nil {
			p.Fail(fmt.Errorf("creds: %w", err))
		}
		ways = append(ways, nats.UserCredentials(path))
	}
	if len(ways) > 1 {
		p.Fail(errors.New("the URL has more than one of a user, token and creds"))
	}
	if len(ways) == 0 {
		return nil
	}
	return ways[0]
}

// checkCredentials does not name the path, which may be the secret itself, given by mistake.
func checkCredentials(path string) error {
	text, err := os.ReadFile(path)
	if unread, ok := errors.AsType[*fs.PathError](err); ok {
		return fmt.Errorf("cannot read the file: %w", unread.Err)
	}
	// The library would send any other file to the server, whole, as the JWT.
	if !strings.Contains(string(text), "BEGIN NATS USER JWT") || !strings.Contains(string(text), "BEGIN USER NKEY SEED") {
		return errors.New("the file does not hold a user's JWT and seed")
	}
	return nil
}

// config describes an end. The names, if any, tell it from others with its subject.
func (s *server) config(opts transport.Options, names ...string) session.Config {
	at := "nats://" + netaddr.Canonical(s.address)
	if s.domain != "" {
		at += " " + s.domain
	}
	address := transport.Address{
		Identity: fmt.Sprintf("%s %q %q", at, s.subject, names),
		Display:  s.scheme + "://" + s.address + "/" + s.subject,
		Server:   at,
	}
	return session.Config{Capabilities: transport.Capabilities{Address: address}, Options: opts, Peer: s.address, Timeout: s.timeout}
}

// A conn is one connection to a server. The library's writes take no context, so
// to end one, the connection is dropped.
type conn struct {
	*session.Conn
	client *nats.Conn
	js     jetstream.JetStream
}

// dialer makes sockets that close with the connection. The library adds TLS, which
// in NATS usually begins after the server's greeting.
type dialer struct{ conn *session.Conn }

func (d dialer) Dial(_, address string) (net.Conn, error) { return d.conn.Dial(address, nil) }

// connect calls denied when the server's permissions refuse something, which is all the answer there is.
func (s *server) connect(sc *session.Conn, denied func(error)) (*conn, error) {
	options := []nats.Option{
		nats.Name("bridgectl"), s.login,
		nats.NoReconnect(), nats.SetCustomDialer(dialer{sc}), nats.SkipHostLookup(),
		nats.Timeout(s.timeout), nats.FlusherTimeout(s.timeout), nats.PingInterval(s.heartbeat),
		nats.ClosedHandler(func(client *nats.Conn) { sc.Drop(cmp.Or(client.LastError(), nats.ErrConnectionClosed)) }),
		nats.ErrorHandler(func(_ *nats.Conn, _ *nats.Subscription, err error) {
			switch {
			case errors.Is(err, nats.ErrBadHeaderMsg): // the message's delivery says so
			case errors.Is(err, nats.ErrPermissionViolation):
				denied(err)
			default:
				sc.Drop(err)
			}
		}),
	}
	if s.tls != nil {
		options = append(options, nats.Secure(s.tls))
	}
	if s.tlsFirst {
		options = append(options, nats.TLSHandshakeFirst())
	}
	client, err := nats.Connect("nats://"+s.address, options...)
	if err != nil {
		return nil, err
	}
	sc.Cleanup(client.Close)
	c := &conn{Conn: sc, client: client}
	c.js, err = jetstream.NewWithAPIPrefix(client, s.api(), jetstream.WithDefaultTimeout(s.timeout))
	return c, err
}

// api is how the subjects of JetStream's requests begin.
func (s *server) api() string {
	if s.domain == "" {
		return "$JS.API"
	}
	return "$JS." + s.domain + ".API"
}

// subscribe lets the library drop nothing, so handle must not block.
func (c *conn) subscribe(subject string, handle nats.MsgHandler) (*nats.Subscription, error) {
	sub, err := c.client.Subscribe(subject, handle)
	if err != nil {
		return nil, err
	}
	return sub, sub.SetPendingLimits(-1, -1)
}

// flush returns once the server has read all that was written, and fails if it refused any.
func (c *conn) flush(ctx context.Context, timeout time.Duration) error {
	flushed := make(chan error, 1)
	go func() { flushed <- c.client.FlushTimeout(timeout) }() // it ends with the connection at the latest
	select {
	case err := <-flushed:
		if err != nil {
			return err
		}
	case <-ctx.Done():
		return context.Cause(ctx)
	}
	err := c.client.LastError()
	switch {
	case errors.Is(err, nats.ErrPermissionViolation):
		return err
	case !c.client.IsConnected(): // the error of its end may have replaced a refusal
		return cmp.Or(context.Cause(c), err, nats.ErrConnectionClosed)
	}
	return context.Cause(c)
}

// why prefers the reason for which the connection has ended, if it has, to an error that follows from it.
func (c *conn) why(err error) error {
	if err == nil {
		return nil
	}
	return cmp.Or(context.Cause(c), err)
}
