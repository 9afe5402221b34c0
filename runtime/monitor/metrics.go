package monitor

import (
	"context"
	"net/http"
	"strconv"
	"unicode/utf8"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/client_golang/prometheus/promhttp"

	"github.com/bridgectl/bridgectl/runtime"
)

// metrics reads the runtime's health at each scrape, so that a message pays
// nothing for being counted twice.
func metrics(rt *runtime.Runtime) http.Handler {
	registry := prometheus.NewRegistry()
	registry.MustRegister(
		collectors.NewGoCollector(),
		collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}),
		collector{rt},
	)
	return promhttp.HandlerFor(registry, promhttp.HandlerOpts{})
}

type collector struct{ rt *runtime.Runtime }

// Describe describes nothing, since routes come and go.
func (collector) Describe(chan<- *prometheus.Desc) {}

func (c collector) Collect(out chan<- prometheus.Metric) {
	emit := func(kind prometheus.ValueType, name, help string, n int64, labels prometheus.Labels) {
		out <- prometheus.MustNewConstMetric(prometheus.NewDesc("bridgectl_"+name, help, nil, labels), kind, float64(n))
	}
	const gauge, counter = prometheus.GaugeValue, prometheus.CounterValue
	h := c.rt.DeepHealth(context.Background())
	emit(gauge, "readiness_level", "1 live, 2 running, 3 connected, 4 subscribed, 5 full.", int64(h.Level), nil)
	for _, r := range h.Routes {
		route := prometheus.Labels{"route": label(r.ID)}
		emit(gauge, "route_ready", "1 if the route takes messages.", oneIf(r.Ready), route)
		emit(gauge, "messages_in_flight", "Messages accepted and not yet settled.", int64(r.InFlight), route)
		emit(counter, "messages_received_total", "Messages accepted from the source.", r.Received, route)
		emit(counter, "messages_acknowledged_total", "Messages acknowledged to the source.", r.Acknowledged, route)
		emit(counter, "messages_stopped_total", "Messages that a step stopped.", r.Stopped, route)
		emit(counter, "messages_failed_total", "Messages that failed in a step.", r.Failed, route)
		emit(counter, "dead_letters_total", "Dead letters written.", r.DeadLettered, route)
		emit(counter, "retries_total", "Retries of the steps, or of a batch of sends.", r.Retries, route)
		emit(counter, "echoes_total", "Messages not sent to a target, since they came from there.", r.Echoes, route)
		emit(counter, "source_gaps_total", "Times that messages were gone from the source before they were read.", r.SourceGaps, route)
		if r.Role != "" {
			emit(gauge, "route_owner", "1 if this instance owns the exclusive route.", oneIf(r.Role == runtime.Owner), route)
			emit(counter, "messages_forwarded_total", "Messages forwarded to the route's owner.", r.Forwarded, route)
		}
	}
	for _, t := range h.Targets {
		target := prometheus.Labels{"route": label(t.Route), "target": label(t.Target)}
		emit(gauge, "target_up", "1 if the target is connected, and its sends succeed.", oneIf(t.State == runtime.TargetOK), target)
		if t.Since.IsZero() {
			continue
		}
		emit(gauge, "target_failing_since_seconds", "When its sends began to fail, as a Unix time.", t.Since.Unix(), target)
		target["state"], target["error"], target["message_id"] = string(t.State), label(t.Error), ""
		if t.StuckOn != nil {
			target["message_id"] = label(t.StuckOn.ID)
		}
		emit(gauge, "target_failure_info", "1, with the last error and the message that waits.", 1, target)
	}
	for _, o := range h.Outboxes {
		queue := prometheus.Labels{"route": label(o.Route), "target": label(o.Target)}
		emit(gauge, "outbox_depth", "Messages stored and not yet delivered.", o.Depth, queue)
		emit(gauge, "outbox_oldest_seconds", "The age of the first of them.", int64(o.OldestSeconds), queue)
		emit(gauge, "outbox_orphaned", "1 if no route of this instance delivers them.", oneIf(o.Orphaned), queue)
	}
	for _, s := range h.Sessions {
		emit(gauge, "session_connected", "1 if the session is connected.", oneIf(s.Connected), prometheus.Labels{"route": label(s.Route), "target": label(s.Target)})
	}
}

// label quotes a name that is not UTF-8, which would fail the whole scrape.
func label(name string) string {
	if utf8.ValidString(name) {
		return name
	}
	return strconv.Quote(name)
}

func oneIf(b bool) int64 {
	if b {
		return 1
	}
	return 0
}
