package kafka_test

import (
	"crypto/tls"
	"fmt"
	"net/url"
	"strings"
	"testing"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/twmb/franz-go/pkg/kmsg"
	"github.com/twmb/franz-go/pkg/kversion"

	"github.com/bridgectl/bridgectl/internal/check"
	"github.com/bridgectl/bridgectl/transport"
	"github.com/bridgectl/bridgectl/transport/kafka"
	"github.com/bridgectl/bridgectl/transport/transporttest"
)

func TestConformance(t *testing.T) {
	t.Parallel()
	traits := transporttest.Traits{
		Subject: "in", KeepsSubject: true, KeepsOrder: true, Redelivers: true, KeepsWhileClosed: true,
		Impossible: &transport.Envelope{ID: "impossible", Headers: map[string]string{"kafka.timestamp": "noon"}},
	}
	transporttest.Run(t, traits, func(t *testing.T) transporttest.Channel {
		r := newRig(t, 1)
		return transporttest.Channel{
			Sender:   func() transport.Sender { return build(t, kafka.NewSender, r.url("in"), r.options()) },
			Receiver: func() transport.Receiver { return build(t, kafka.NewReceiver, r.url("in"), r.options()) },
		}
	})
}

func TestBadURLs(t *testing.T) {
	for text, want := range map[string]string{
		"kafka:///orders":                       "lacks a host",
		"kafka://a:1,,b:2/orders":               "lacks a host",
		"kafka://a":                             "names no topic",
		"kafka://a/orders/new":                  "a topic's name",
		"kafka://a/..":                          "a topic's name",
		"kafka://a/" + strings.Repeat("x", 250): "a topic's name",
		"kafka://a/orders?sasl=plain":           "needs a user and a password",
		"kafka://u:p@a/orders?sasl=gssapi":      "must be plain",
		"kafka://a/orders?ca=ca.pem":            "unknown URL parameter",
		"kafka://a/orders?session_timeout=1ms":  "from 1s to 1h",
	} {
		u, err := url.Parse(text)
		check.NoError(t, err)
		_, err = kafka.NewReceiver(u, transport.Options{})
		check.Error(t, err, want)
	}
}

func TestAddresses(t *testing.T) {
	source := build(t, kafka.NewReceiver, "kafka://u:secret@B:9092,a:9092/orders", transport.Options{}).Capabilities()
	feeds := func(target string) bool {
		return build(t, kafka.NewSender, target, transport.Options{}).Capabilities().Address.Feeds(source.Address) != nil
	}
	check.Equal(t, "the same topic feeds it", feeds("kafka://a,b:9092/orders"), true)
	check.Equal(t, "another topic feeds it", feeds("kafka://a,b:9092/bills"), false)
	check.Equal(t, "another cluster feeds it", feeds("kafka://c/orders"), false)
	check.Equal(t, "the display", source.Address.Display, "kafka://B:9092,a:9092/orders")
	check.Equal(t, "KeepsBacklog", source.KeepsBacklog, true)
	named := build(t, kafka.NewReceiver, "kafka://a/orders?group=mine", transport.Options{})
	check.Equal(t, "KeepsBacklog with a group of the user's", named.Capabilities().KeepsBacklog, false)
}

func TestTLSAndSASL(t *testing.T) {
	t.Parallel()
	files := transporttest.NewTLSFiles(t)
	pair, err := tls.LoadX509KeyPair(files.Cert, files.Key)
	check.NoError(t, err)
	for _, mechanism := range []string{"plain", "scram-sha-256", "scram-sha-512"} {
		t.Run(mechanism, func(t *testing.T) {
			t.Parallel()
			r := newRig(t, 1, kfake.TLS(&tls.Config{Certificates: []tls.Certificate{pair}}),
				kfake.EnableSASL(), kfake.Superuser(strings.ToUpper(mechanism), "ann", "p@ss"))
			at := func(password, trust string) string {
				return "kafkas://ann:" + password + "@" + r.ListenAddrs()[0] + "/in?sasl=" + mechanism + trust
			}
			trust := "&" + transporttest.TLSFiles{CA: files.CA}.Params()
			r.send(r.sender(at("p%40ss", trust)), transport.Envelope{Payload: []byte("hello")})
			_, intake := r.receiver(at("p%40ss", trust), r.options())
			r.expect(intake, "hello")

			check.Error(t, whyDown(t, r.sender(at("p%40ss", ""))), "certificate")
			check.Error(t, whyDown(t, r.sender(at("wrong", trust))), "SASL")
		})
	}
}

func whyDown(t *testing.T, s transport.Session) error {
	return transporttest.WaitHealth(t, s, func(h transport.Health) bool { return h.Err != nil }).Err
}

func TestMissingTopicIsAnOutage(t *testing.T) {
	t.Parallel()
	r := newRig(t, 1, kfake.AllowAutoTopicCreation())
	s := r.sender(r.url("later"))
	check.Error(t, whyDown(t, s), "the topic later does not exist")
	check.NoError(t, r.CreateTopic("later", 1, nil))
	r.send(s, transport.Envelope{})
}

func TestLeadersAndCoordinatorsMove(t *testing.T) {
	t.Parallel()
	for name, versions := range map[string]*kversion.Versions{"latest": kversion.Stable(), "2.8": kversion.V2_8_0()} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			r := newRig(t, 1, kfake.NumBrokers(3), kfake.MaxVersions(versions))
			s := r.sender(r.url("in"))
			receiver, intake := r.receiver(r.url("in"), r.options())
			for i := range int32(4) {
				// The fake does not know where an epoch ended until the next one has a record.
				early := r.Fault(kfake.Fault{Keys: []kmsg.Key{kmsg.OffsetForLeaderEpoch}, Err: kerr.NotLeaderForPartition, Count: -1})
				check.NoError(t, r.MoveTopicPartition("in", 0, i%3))
				r.RehashCoordinators()
				r.send(s, transport.Envelope{Payload: fmt.Append(nil, i)})
				early.Remove()
				r.expect(intake, fmt.Sprint(i))[0].Ack()
				r.awaitCommit(0, int64(i+1))
			}
			check.Equal(t, "the gaps", receiver.Capabilities().Gaps(), 0)
		})
	}
}
