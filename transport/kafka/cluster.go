package kafka

import (
	"crypto/tls"
	"errors"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/twmb/franz-go/pkg/sasl"
	"github.com/twmb/franz-go/pkg/sasl/plain"
	"github.com/twmb/franz-go/pkg/sasl/scram"

	"github.com/bridgectl/bridgectl/internal/netaddr"
	"github.com/bridgectl/bridgectl/transport"
	"github.com/bridgectl/bridgectl/transport/internal/params"
	"github.com/bridgectl/bridgectl/transport/internal/session"
)

// A cluster is what a receiver's and a sender's URL have in common.
type cluster struct {
	scheme  string
	seeds   []string
	topic   string
	tls     *tls.Config
	sasl    sasl.Mechanism // nil without a user
	timeout time.Duration
}

const maxTopic = 249

var topicName = regexp.MustCompile(`^[\w.-]+$`)

func newCluster(u *url.URL, p *params.Reader) cluster {
	c := cluster{
		scheme:  u.Scheme,
		topic:   strings.TrimPrefix(u.Path, "/"),
		sasl:    mechanism(u.User, p),
		timeout: p.Duration("timeout", 30*time.Second),
	}
	for host := range strings.SplitSeq(u.Host, ",") {
		seed, err := url.Parse("//" + host)
		if err != nil || seed.Hostname() == "" {
			p.Fail(errors.New("the URL lacks a host; write kafka://HOST:PORT/TOPIC, with commas between several brokers"))
			break
		}
		c.seeds = append(c.seeds, netaddr.HostPort(seed, "9092"))
	}
	if u.Scheme == "kafkas" {
		c.tls = p.ClientTLS()
	}
	switch {
	case c.topic == "":
		p.Fail(errors.New("the URL names no topic; write kafka://HOST:PORT/TOPIC"))
	case !topicName.MatchString(c.topic) || len(c.topic) > maxTopic || c.topic == "." || c.topic == "..":
		p.Fail(errors.New("a topic's name is up to 249 letters, digits, dots, dashes and underscores"))
	}
	return c
}

func mechanism(user *url.Userinfo, p *params.Reader) sasl.Mechanism {
	name := strings.ToLower(p.String("sasl"))
	if user == nil && name == "" {
		return nil
	}
	password, _ := user.Password()
	if user.Username() == "" || password == "" {
		p.Fail(errors.New("SASL needs a user and a password; write kafkas://USER:PASSWORD@HOST:PORT/TOPIC"))
	}
	switch name {
	case "", "plain":
		return plain.Auth{User: user.Username(), Pass: password}.AsMechanism()
	case "scram-sha-256":
		return scram.Auth{User: user.Username(), Pass: password}.AsSha256Mechanism()
	case "scram-sha-512":
		return scram.Auth{User: user.Username(), Pass: password}.AsSha512Mechanism()
	}
	p.Fail(errors.New("the URL parameter sasl must be plain, scram-sha-256 or scram-sha-512"))
	return nil
}

// config describes an end at the topic. The order of the brokers does not matter.
func (c *cluster) config(opts transport.Options) session.Config {
	var brokers []string
	for _, seed := range c.seeds {
		brokers = append(brokers, netaddr.Canonical(seed))
	}
	slices.Sort(brokers)
	server := "kafka://" + strings.Join(slices.Compact(brokers), " ")

	config := session.Config{Options: opts, Peer: strings.Join(c.seeds, ","), Timeout: c.timeout}
	config.Capabilities.Keys = true
	config.Capabilities.Address = transport.Address{
		Identity: server + "/" + c.topic,
		Display:  c.scheme + "://" + config.Peer + "/" + c.topic,
		Server:   server,
	}
	return config
}
