package explore

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"net"
	"slices"
	"strconv"
	"time"

	"github.com/bridgectl/bridgectl/bridgetest/scenario"
	"github.com/bridgectl/bridgectl/bridgetest/stage"
	"github.com/bridgectl/bridgectl/bridgetest/trial"
	"github.com/bridgectl/bridgectl/internal/netaddr"
	"github.com/bridgectl/bridgectl/internal/urltext"
	"github.com/bridgectl/bridgectl/transport"
	"github.com/bridgectl/bridgectl/transport/http"
)

// errSurveyed ends a survey's run.
var errSurveyed = errors.New("surveyed")

// A survey finds out which process serves which address. It starts them all, and then
// kills one after another to see which addresses go.
type survey struct {
	*bench
	test     trial.Test
	scenario *scenario.Scenario

	addresses map[string]role // that of the process which serves one
	roles     map[*stage.Process]role
	// recorders are the links through which the tester itself receives.
	recorders []*stage.Link
	done      bool
}

func (b *bench) survey(ctx context.Context) (cast, error) {
	p, err := b.newPlan(b.Scenario, b.Flags)
	if err != nil {
		return cast{}, err
	}
	s := &survey{bench: b, addresses: map[string]role{}, roles: map[*stage.Process]role{}}
	p.Adjust = func(t *trial.Test, read *scenario.Scenario) error {
		s.test, s.scenario = *t, read
		s.listAddresses(p.URLs())
		t.Faults = []trial.Fault{{Name: "survey", Break: s.killEach}}
		return nil
	}
	if err := cmp.Or(b.start(ctx, p), context.Cause(ctx)); err != nil {
		return cast{}, err
	}
	if !s.done {
		return cast{}, errors.New("a process ended by itself as soon as the path was live")
	}
	b.format = p.Checks.Format
	b.document, err = readDocument(b.Scenario, s.scenario.Dir, b.Flags)
	return s.cast(), err
}

func (s *survey) listAddresses(send, receive []string) {
	for _, l := range s.test.Stage.Links {
		s.addresses[netaddr.Canonical(l.To)] = server
	}
	for i, to := range s.test.To {
		serves := server
		if _, direct := to.(*http.Sender); direct {
			serves = entrance
		}
		s.addEnd(to, send[i], serves)
	}
	for i, b := range s.test.Branches {
		if !b.Answers() {
			s.recorders = append(s.recorders, s.addEnd(b.From, receive[i], server)...)
		}
	}
}

// addEnd notes where an end of the tester connects, and returns the links on its way there.
func (s *survey) addEnd(e transport.End, url string, serves role) (way []*stage.Link) {
	// The display has the default port, and an emulator of a cloud service is an endpoint.
	urls := []string{url, transport.CapabilitiesOf(e).Address.Display}
	if u, err := urltext.Parse(url); err == nil && serves == server {
		urls = append(urls, u.Query().Get("endpoint"))
	}
	for _, text := range urls {
		u, err := urltext.Parse(text)
		if err != nil || u.Port() == "" {
			continue
		}
		address, links := u.Host, s.test.Stage.Links
		for range links {
			if i := slices.IndexFunc(links, func(l *stage.Link) bool { return netaddr.Same(l.Listen, address) }); i >= 0 {
				address, way = links[i].To, append(way, links[i])
			}
		}
		s.addresses[netaddr.Canonical(address)] = serves
	}
	return way
}

// killEach goes from the last process to the first, so that none misses another.
func (s *survey) killEach(ctx context.Context) error {
	ctx = context.WithoutCancel(ctx) // it is quick, and a process that ends with another must not cut it short
	up := s.reachable(ctx, slices.Collect(maps.Keys(s.addresses)))
	for _, p := range slices.Backward(s.test.Stage.Processes) {
		if may, said := s.scenario.Explore[p.Name]; said && !may {
			continue
		}
		_ = p.Kill(ctx) // it fails if the process has ended
		still := s.reachable(ctx, up)
		for _, address := range up {
			if !slices.Contains(still, address) {
				s.roles[p] = max(s.roles[p], s.addresses[address])
			}
		}
		up = still
	}
	s.done = true
	return errSurveyed
}

func (s *survey) reachable(ctx context.Context, addresses []string) (up []string) {
	for _, address := range addresses {
		dialing, cancel := s.Clock.WithTimeout(ctx, s.test.Timeout)
		conn, err := new(net.Dialer).DialContext(dialing, "tcp", address)
		cancel()
		if err == nil {
			conn.Close()
			up = append(up, address)
		}
	}
	return up
}

const (
	leastMessages = 20
	// longestSending bounds the messages of a run that has a rate.
	longestSending = 2 * time.Second
)

func (s *survey) cast() cast {
	t := s.test
	c := cast{written: schedule{count: t.Count}, timeout: t.Timeout, mostMessages: min(t.Count, t.Window)}
	if t.Rate > 0 {
		c.mostMessages = min(c.mostMessages, int(t.Rate*longestSending.Seconds()))
	}
	c.mostMessages = max(c.mostMessages, leastMessages, len(t.To))
	for _, e := range s.scenario.Entries {
		c.written.faults = append(c.written.faults, fault{Entry: e})
	}
	var processes, links []string
	processes, c.spared = bridges(s.scenario, s.roles, s.Self)
	for _, l := range t.Stage.Links {
		if slices.Contains(s.recorders, l) {
			c.spared = append(c.spared, l.Name)
		} else {
			links = append(links, l.Name)
		}
	}
	// One branch at a time, since a refusal that the bridge heeds would hide one that it ignores.
	var receivers [][]string
	for i, b := range t.Branches {
		switch {
		case b.Answers() && len(t.Branches) == 1:
			receivers = append(receivers, nil)
		case b.Answers():
			receivers = append(receivers, []string{"branch", strconv.Itoa(i + 1)})
		}
	}
	c.kinds = kindsOf(processes, links, receivers)
	return c
}
