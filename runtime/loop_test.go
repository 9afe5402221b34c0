package runtime_test

import (
	"context"
	"maps"
	"testing"
	"time"

	"github.com/bridgectl/bridgectl/runtime"
	"github.com/bridgectl/bridgectl/transport"
	"github.com/bridgectl/bridgectl/transport/memory"
)

// A broker has one reader, which gets all that is sent to it.
type broker struct {
	memory.Queue
	consumes bool
	got      record[transport.Envelope]
}

type brokerSource struct {
	*memory.Receiver
	can transport.Capabilities
}

func (s brokerSource) Capabilities() transport.Capabilities { return s.can }

type brokerTarget struct {
	memory.SenderFunc
	server string
}

func (t brokerTarget) Capabilities() transport.Capabilities {
	return transport.Capabilities{Address: transport.Address{Server: t.server}}
}

func (b *broker) source(name string) transport.Receiver {
	return brokerSource{b.Receiver(), transport.Capabilities{Address: transport.Address{Server: name}, Session: &session{}, Consumes: b.consumes}}
}

func (b *broker) target(name string) []runtime.Target {
	return runtime.To(brokerTarget{func(_ context.Context, e transport.Envelope) error {
		b.got.add(e)
		b.Put(e.Clone())
		return nil
	}, name})
}

// bothWays starts two routes between edge and cloud. The way back knows the edge by a name of its own.
func (r *rig) bothWays(edge, cloud *broker, edgeName string, steps ...runtime.Step) {
	r.route = runtime.Route{ID: "up", From: edge.source("edge"), To: cloud.target("cloud"), Steps: steps}
	r.build(runtime.Route{ID: "down", From: cloud.source("cloud"), To: edge.target(edgeName)})
	r.start()
}

func TestAMessageIsNotSentBackToWhereItCameFrom(t *testing.T) {
	bubble(t, func(r *rig) {
		var edge, cloud broker
		r.bothWays(&edge, &cloud, "edge")
		edge.Put(transport.Envelope{ID: "up", Subject: "plant/a", Payload: []byte("on")})
		cloud.Put(transport.Envelope{ID: "down", Subject: "plant/a", Payload: []byte("on")})
		r.pass(time.Second)
		equal(r, "at the cloud", len(cloud.got.all()), 1)
		equal(r, "at the edge", len(edge.got.all()), 1)
		equal(r, "echoes of the way up", r.runner.Health(r.Context()).Echoes, 1)

		// A program at the cloud answers, and keeps the headers.
		headers := cloud.got.all()[0].Headers
		cloud.Put(transport.Envelope{ID: "reply", Subject: "plant/reply", Payload: []byte("on"), Headers: maps.Clone(headers)})
		cloud.Put(transport.Envelope{ID: "new", Subject: "plant/a", Payload: []byte("off"), Headers: maps.Clone(headers)})
		r.pass(time.Second)
		equal(r, "at the edge after two answers", len(edge.got.all()), 3)
		equal(r, "at the cloud after them", len(cloud.got.all()), 1)
		equal(r, "dead letters", r.dead.ids(), "")
	})
}

func TestALoopThatNoRouteCanSeeEndsInADeadLetter(t *testing.T) {
	lengthen := func(_ context.Context, e *transport.Envelope) error {
		e.Subject += "/again"
		return nil
	}
	for name, c := range map[string]struct {
		edgeName string
		consumes bool
		steps    []runtime.Step
		atCloud  int
	}{
		"two names for one broker": {edgeName: "10.0.0.1", atCloud: 1},
		"a subject that grows":     {edgeName: "edge", steps: []runtime.Step{lengthen}, atCloud: 8},
		"two queues":               {edgeName: "edge", consumes: true, atCloud: 8},
	} {
		t.Run(name, func(t *testing.T) {
			bubble(t, func(r *rig) {
				edge, cloud := broker{consumes: c.consumes}, broker{consumes: c.consumes}
				r.bothWays(&edge, &cloud, c.edgeName, c.steps...)
				edge.Put(transport.Envelope{ID: "a", Subject: "plant"})
				r.pass(time.Second)
				equal(r, "copies at the cloud", len(cloud.got.all()), c.atCloud)
				equal(r, "dead letters", r.dead.ids(), "a")
			})
		})
	}
}
