package routefile

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"regexp"

	"go.yaml.in/yaml/v3"

	"github.com/bridgectl/bridgectl/internal/urltext"
	"github.com/bridgectl/bridgectl/internal/yamlfile"
	"github.com/bridgectl/bridgectl/runtime"
	"github.com/bridgectl/bridgectl/runtime/steps"
	"github.com/bridgectl/bridgectl/transport"
	"github.com/bridgectl/bridgectl/transport/open"
)

var validID = regexp.MustCompile(`^[\pL\d][\pL\d_.-]*$`)

var deliveries = map[string]runtime.DeliveryMode{"direct_hold": runtime.DirectHold, "shared_outbox": runtime.SharedOutbox}

const maxOutboxDepth = 1_000_000_000

func (p *parser) route(n *yaml.Node) (r runtime.Route, position Position) {
	var from, to, depth *yaml.Node
	var breakers []steps.Breaker
	before := p.Faults()
	p.setsSubject = false
	p.Mapping(n, yamlfile.Keys{
		"id":            func(n *yaml.Node) { r.ID = p.id(n) },
		"position":      func(n *yaml.Node) { position.Name = p.id(n) },
		"from":          func(n *yaml.Node) { from = n },
		"to":            func(n *yaml.Node) { to = n },
		"steps":         func(n *yaml.Node) { r.Steps = p.steps(p.List(n), &breakers) },
		"on_error":      func(n *yaml.Node) { r.OnError = p.policies(n) },
		"max_in_flight": func(n *yaml.Node) { r.MaxInFlight = p.Count(n, 1) },
		"concurrency":   func(n *yaml.Node) { r.Concurrency = p.Count(n, 1) },
		"ordering_key":  func(n *yaml.Node) { r.Key = keyOf(p.expression(n)) },
		"exclusive":     func(n *yaml.Node) { r.Exclusive = p.Boolean(n) },
		"outbox_depth":  func(n *yaml.Node) { r.OutboxDepth, depth = p.CountUpTo(n, 1, maxOutboxDepth), n },
		"delivery":      func(n *yaml.Node) { r.Delivery = p.delivery(n) },
	}, "id", "from", "to")
	if depth != nil && r.Delivery == runtime.DirectHold && p.Faults() == before {
		p.Failf(depth, "outbox_depth does not go with delivery: direct_hold")
	}

	position = Position{Route: r.ID, Name: cmp.Or(position.Name, r.ID), Fresh: position.Name == r.ID}
	opts := p.opts
	opts.Route, opts.Logger = position.Name, opts.Logger.With("route", r.ID)
	if !p.skipFormer {
		opts.FormerRoute = FormerID(position.Name)
	}
	if from != nil {
		r.From = connect(p, from, opts, open.Receiver)
	}
	if to != nil {
		r.To = p.targets(to, opts)
	}
	if p.Faults() == before {
		p.Check(n, r.CheckFeedback(p.setsSubject))
	}
	for _, b := range breakers {
		for i, t := range r.To {
			r.To[i].Sender = steps.Guard(opts.Clock, b, t.Sender)
		}
	}
	return r, position
}

func (p *parser) id(n *yaml.Node) string {
	return yamlfile.Scalar(p.Parser, n, "an ID of letters, digits, dots, dashes and underscores", func(id string) (string, bool) {
		return id, validID.MatchString(id)
	})
}

func (p *parser) delivery(n *yaml.Node) runtime.DeliveryMode {
	return yamlfile.Scalar(p.Parser, n, "direct_hold or shared_outbox", func(name string) (runtime.DeliveryMode, bool) {
		mode, ok := deliveries[name]
		return mode, ok
	})
}

// connect makes the transport at a URL.
func connect[T transport.End](p *parser, n *yaml.Node, opts transport.Options, at func(string, transport.Options) (T, error)) (t T) {
	before := p.Faults()
	url := p.URL(n)
	if p.Faults() == before {
		var err error
		t, err = at(url, opts)
		p.Check(n, err)
	}
	return t
}

func (p *parser) targets(list *yaml.Node, opts transport.Options) (targets []runtime.Target) {
	items := p.List(list)
	for i, name := range targetNames(items) {
		targets = append(targets, runtime.Target{Name: name, Sender: connect(p, items[i], opts, open.Sender)})
	}
	if targets == nil {
		p.Failf(list, "there is no target")
	}
	return targets
}

func targetNames(items []*yaml.Node) (names []string) {
	alike, twins := map[string]int{}, map[string]int{}
	for _, n := range items {
		alike[urltext.Redact(n.Value)]++
	}
	for _, n := range items {
		// A target is named as it is written, so no value from the environment shows.
		// What the store keeps for it goes by that name, so none may pass to another.
		name := urltext.Redact(n.Value)
		if alike[name] > 1 {
			sum := sha256.Sum256([]byte(n.Value))
			name = fmt.Sprintf("%s (%x)", name, sum[:2])
		}
		twins[name]++
		if twins[name] > 1 {
			name = fmt.Sprintf("%s (%d)", name, twins[name])
		}
		names = append(names, name)
	}
	return names
}

// keyOf gives the messages that have no key one between them.
func keyOf(x *steps.Expr) func(transport.Envelope) string {
	return func(e transport.Envelope) string {
		key, _ := x.Text(&e)
		return key
	}
}

var errorNames = map[string]error{
	"any":               nil,
	"expression":        steps.ErrExpression,
	"circuit_open":      steps.ErrCircuitOpen,
	"panic":             runtime.ErrPanic,
	"consumer_stopping": runtime.ErrConsumerStopping,
}

func (p *parser) policies(list *yaml.Node) (policies []runtime.ErrorPolicy) {
	for _, n := range p.List(list) {
		var policy runtime.ErrorPolicy
		p.Mapping(n, yamlfile.Keys{
			"match": func(n *yaml.Node) {
				policy.Match = yamlfile.Scalar(p.Parser, n, "any, expression, circuit_open, panic or consumer_stopping", func(name string) (error, bool) {
					err, ok := errorNames[name]
					return err, ok
				})
			},
			"retries": func(n *yaml.Node) { policy.Retries = p.Count(n, 0) },
		}, "match", "retries")
		policies = append(policies, policy)
	}
	return policies
}
