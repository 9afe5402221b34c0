package mqtt

import (
	"context"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/eclipse/paho.golang/packets"

	"github.com/bridgectl/bridgectl/clock/clocktest"
	"github.com/bridgectl/bridgectl/transport"
)

// send starts to send a message for each payload, and yields a letter for each
// outcome: accepted, permanent, suspect or transient.
func send(ctx context.Context, s *Sender, payloads ...string) <-chan string {
	batch := make([]transport.Envelope, len(payloads))
	for i, payload := range payloads {
		batch[i] = transport.Envelope{Subject: "own", Payload: []byte(payload), Headers: map[string]string{RetainHeader: "true"}}
	}
	outcomes := make(chan string, 1)
	go func() {
		letters := []byte(strings.Repeat("a", len(batch)))
		for i, err := range s.Send(ctx, batch) {
			switch {
			case transport.IsPermanent(err):
				letters[i] = 'p'
			case transport.IsSuspect(err):
				letters[i] = 's'
			case err != nil:
				letters[i] = 't'
			}
		}
		outcomes <- string(letters)
	}()
	return outcomes
}

func wantOutcomes(t *testing.T, outcomes <-chan string, want string) {
	t.Helper()
	if got := <-outcomes; got != want {
		t.Errorf("the outcomes are %q; want %q", got, want)
	}
}

func (s *script) expectPublish(payload string) *packets.Publish {
	s.Helper()
	p := expect[*packets.Publish](s)
	if string(p.Payload) != payload {
		s.Fatalf("the client published %.40q; want %q", p.Payload, payload)
	}
	return p
}

func (s *script) answer(p *packets.Publish, code byte) {
	s.write(&packets.Puback{PacketID: p.PacketID, ReasonCode: code})
}

func TestTheQuotaIsTheBrokersReceiveMaximum(t *testing.T) {
	s := newScript(t)
	sender := s.sender("", &packets.Properties{ReceiveMaximum: new(uint16(7))})
	outcomes := send(t.Context(), sender, "1")
	s.answer(s.expectPublish("1"), 0)
	wantOutcomes(t, outcomes, "a")
	if got := sender.Capabilities().Quota(); got != 7 {
		t.Errorf("the quota is %d; want 7", got)
	}
}

func TestSendsArePipelinedUpToReceiveMaximum(t *testing.T) {
	s := newScript(t)
	outcomes := send(t.Context(), s.sender("", &packets.Properties{ReceiveMaximum: new(uint16(2))}), "1", "2", "3")
	first, second := s.expectPublish("1"), s.expectPublish("2")
	s.senderIsSilent()
	s.answer(first, 0)
	third := s.expectPublish("3")
	s.answer(second, 0)
	if third.PacketID == second.PacketID || len(outcomes) > 0 {
		t.Error("a packet ID was in use twice, or Send returned before the last answer")
	}
	s.answer(third, 0)
	wantOutcomes(t, outcomes, "aaa")
}

func TestReasonCodes(t *testing.T) {
	for code, want := range map[byte]string{
		0x00: "aa", 0x01: "aa", 0x10: "aa",
		0x90: "pa", 0x95: "pa", 0x99: "pa",
		0x80: "st", 0x83: "st", 0x87: "st",
		0x91: "tt", 0x97: "tt", 0xEE: "tt",
	} {
		t.Run(fmt.Sprintf("%#x", code), func(t *testing.T) {
			s := newScript(t)
			outcomes := send(t.Context(), s.sender("", &packets.Properties{ReceiveMaximum: new(uint16(1))}), "1", "2")
			s.answer(s.expectPublish("1"), code)
			if want[1] == 'a' {
				s.answer(s.expectPublish("2"), 0)
			}
			wantOutcomes(t, outcomes, want)
			s.senderIsSilent()
		})
	}
}

func TestBrokenConnectionFailsWhatIsUnanswered(t *testing.T) {
	s := newScript(t)
	sender := s.sender("", nil)
	outcomes := send(t.Context(), sender, "1", "2")
	s.answer(s.expectPublish("1"), 0)
	s.expectPublish("2")
	s.socket.Close()
	wantOutcomes(t, outcomes, "as")

	s.welcome(packets.Connack{})
	outcomes = send(t.Context(), sender, "again")
	s.answer(s.expectPublish("again"), 0)
	wantOutcomes(t, outcomes, "a")
}

func TestNeighboursOfADeniedMessageAreAccepted(t *testing.T) {
	s := newScript(t)
	outcomes := send(t.Context(), s.sender("", nil), "1", "2", "3")
	first, second, third := s.expectPublish("1"), s.expectPublish("2"), s.expectPublish("3")
	s.answer(first, 0)
	s.answer(second, packets.PubackNotAuthorized)
	s.answer(third, 0)
	wantOutcomes(t, outcomes, "asa")
}

func TestDisconnectMayBlameOnlyTheOldestUnanswered(t *testing.T) {
	for code, want := range map[byte]string{0x87: "ast", 0x90: "ast", 0x95: "ast", 0x99: "ast", 0x8B: "att", 0x97: "att"} {
		t.Run(fmt.Sprintf("%#x", code), func(t *testing.T) {
			s := newScript(t)
			sender := build(t, NewSender, s.url(""), transport.Options{Clock: clocktest.NewFake()})
			check(t, sender.Open(t.Context()))
			closeNow(t, sender.Close)
			s.welcome(packets.Connack{})
			outcomes := send(t.Context(), sender, "1", "2", "3")
			s.answer(s.expectPublish("1"), 0)
			s.expectPublish("2")
			s.expectPublish("3")
			s.write(&packets.Disconnect{ReasonCode: code})
			wantOutcomes(t, outcomes, want)
			if want == "ast" {
				s.accept() // with no pause, since the clock stands still
			}
		})
	}
}

func TestFixedTopicKeepsTheSubjectInAHeader(t *testing.T) {
	s := newScript(t)
	send(t.Context(), s.sender("fixed", nil), "1")
	if e := EnvelopeFromPublish(s.expectPublish("1")); e.Subject != "fixed" || e.Headers[transport.SubjectHeader] != "own" {
		t.Errorf("the client sent %q", e)
	}
}

func TestSendThatGaveUpSendsNoMoreAndKeepsItsPacketID(t *testing.T) {
	s := newScript(t)
	sender := s.sender("", &packets.Properties{ReceiveMaximum: new(uint16(1))})
	ctx, cancel := context.WithCancel(t.Context())
	outcomes := send(ctx, sender, "slow", "never")
	slow := s.expectPublish("slow")
	cancel()
	wantOutcomes(t, outcomes, "tt")

	outcomes = send(t.Context(), sender, "next")
	s.senderIsSilent()
	s.answer(slow, 0)
	s.answer(s.expectPublish("next"), packets.PubackQuotaExceeded)
	wantOutcomes(t, outcomes, "t")
}

func TestBrokersLimitsAreKept(t *testing.T) {
	s := newScript(t)
	sender := s.sender("fixed", &packets.Properties{MaximumPacketSize: new(uint32(100)), RetainAvailable: new(byte(0))})
	outcomes := send(t.Context(), sender, strings.Repeat("x", 100), "small")
	p := s.expectPublish("small")
	s.answer(p, 0)
	if p.Retain || p.Topic != "fixed" {
		t.Errorf("the client sent %v", p)
	}
	wantOutcomes(t, outcomes, "pa")
}

func TestBrokerWithoutTheQoS(t *testing.T) {
	wantError(t, failure(t, newScript(t).sender("", &packets.Properties{MaximumQOS: new(byte(0))})), "add ?qos=0")
}

func TestSendAtQoS0(t *testing.T) {
	s := newScript(t)
	wantOutcomes(t, send(t.Context(), s.sender("?qos=0", nil), "1"), "a")
	if p := s.expectPublish("1"); p.QoS != 0 || p.Topic != "own" || !p.Retain {
		t.Errorf("the client sent %v", p)
	}
}

func TestSendAtQoS2(t *testing.T) {
	s := newScript(t)
	outcomes := send(t.Context(), s.sender("?qos=2", nil), "1", "2")
	first, second := s.expectPublish("1"), s.expectPublish("2")
	s.write(&packets.Pubrec{PacketID: second.PacketID, ReasonCode: packets.PubrecPayloadFormatInvalid}, &packets.Pubrec{PacketID: first.PacketID})
	if released := expect[*packets.Pubrel](s); released.PacketID != first.PacketID || len(outcomes) > 0 {
		t.Errorf("the client released %d, or Send returned early", released.PacketID)
	}
	s.write(&packets.Pubcomp{PacketID: first.PacketID})
	wantOutcomes(t, outcomes, "ap")
}

func TestALostPubackDropsTheConnection(t *testing.T) {
	s, clk := newScript(t), clocktest.NewFake()
	sender := build(t, NewSender, s.url("?keepalive=1h"), transport.Options{Clock: clk})
	check(t, sender.Open(t.Context()))
	closeNow(t, sender.Close)
	s.welcome(packets.Connack{})
	outcomes := send(t.Context(), sender, "answered", "lost")
	s.answer(s.expectPublish("answered"), 0)
	s.expectPublish("lost")
	s.senderIsSilent()
	clk.Advance(30 * time.Second)
	wantOutcomes(t, outcomes, "at")
	wantError(t, failure(t, sender), "no confirm came within 30s")
}
