package testcontent

import (
	"math"
	"math/rand/v2"
	"slices"
	"time"
)

func nanos(t time.Time) int64 {
	if t.IsZero() {
		return 0
	}
	return t.UnixNano()
}

// The resolution of [Timing.Histogram] and [Timing.Worst].
const (
	histogramSteps = 50
	runParts       = 200
)

// untimed stands for the worst latency of a part of the run that has none yet.
const untimed = time.Duration(math.MinInt64)

// A stopwatch gathers the latencies of first arrivals.
type stopwatch struct {
	latencies   []time.Duration
	worst       []time.Duration
	first, last int64
}

func (s *stopwatch) add(sent, received int64, position, of int) {
	if sent == 0 || received == 0 {
		return
	}
	if s.latencies == nil {
		s.latencies, s.worst = make([]time.Duration, 0, of), slices.Repeat([]time.Duration{untimed}, min(of, runParts))
		s.first, s.last = sent, received
	}
	latency, part := time.Duration(received-sent), position*len(s.worst)/of
	s.latencies, s.worst[part] = append(s.latencies, latency), max(s.worst[part], latency)
	s.first, s.last = min(s.first, sent), max(s.last, received)
}

func (s *stopwatch) timing() *Timing {
	if len(s.latencies) == 0 {
		return nil
	}
	t := &Timing{Samples: len(s.latencies), Min: slices.Min(s.latencies), Max: slices.Max(s.latencies), Worst: s.worst}
	for part, worst := range t.Worst {
		if worst == untimed {
			t.Worst[part] = min(0, t.Min)
		}
	}
	// Each selection leaves the higher latencies above its rank for the next.
	rest, done := s.latencies, 0
	percentile := func(p float64) time.Duration {
		rank := int(math.Ceil(p*float64(t.Samples)/100)) - 1
		selectRank(rest, rank-done)
		rest, done = rest[rank-done:], rank
		return rest[0]
	}
	t.P50, t.P90, t.P99 = percentile(50), percentile(90), percentile(99)
	t.Edges, t.Histogram = histogram(s.latencies, t)
	if s.last > s.first {
		t.Throughput = float64(t.Samples) / time.Duration(s.last-s.first).Seconds()
	}
	return t
}

// histogram spends its steps on the bulk of the latencies. The outliers on
// either side share a bin, so that they cannot squeeze all others into one.
func histogram(latencies []time.Duration, t *Timing) (edges []time.Duration, counts []int) {
	const reach = 4 // from the bulk to an outlier, in distances from P50 to P90
	margin := reach * (float64(t.P90) - float64(t.P50))
	from, to := t.Min, t.Max
	if low := float64(t.P50) - margin; low > float64(from) {
		from = min(time.Duration(low), t.P50)
	}
	if high := float64(t.P90) + margin; high < float64(to) {
		to = max(time.Duration(high), t.P90)
	}
	width := float64(to) - float64(from)
	steps := int(min(max(width, 1), histogramSteps))

	counts = make([]int, 1+steps+1)
	scale := float64(steps) / max(width, 1)
	for _, latency := range latencies {
		switch {
		case latency < from:
			counts[0]++
		case latency > to:
			counts[1+steps]++
		default:
			counts[1+min(int((float64(latency)-float64(from))*scale), steps-1)]++
		}
	}
	edges = append(edges, t.Min)
	for step := range steps {
		edges = append(edges, from+time.Duration(float64(step)/scale))
	}
	edges = append(edges, to, t.Max)

	if from == t.Min {
		edges, counts = edges[1:], counts[1:]
	}
	if to == t.Max {
		edges, counts = edges[:len(edges)-1], counts[:len(counts)-1]
	}
	return edges, counts
}

// selectRank moves to values[rank] what a sort would put there, with nothing
// greater before it and nothing less after, in a fraction of a sort's time.
func selectRank(values []time.Duration, rank int) {
	for len(values) > 1 {
		pivot := values[rand.IntN(len(values))]
		i, j := 0, len(values)-1
		for i <= j {
			switch {
			case values[i] < pivot:
				i++
			case values[j] > pivot:
				j--
			default:
				values[i], values[j] = values[j], values[i]
				i, j = i+1, j-1
			}
		}
		switch {
		case rank <= j:
			values = values[:j+1]
		case rank >= i:
			values, rank = values[i:], rank-i
		default:
			return
		}
	}
}
