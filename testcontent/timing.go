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
		s.latencies, s.worst = make([]time.Duration, 0, of), make([]time.Duration, min(of, runParts))
		s.first, s.last = sent, received
	}
	latency, part := time.Duration(received-sent), position*len(s.worst)/of
	s.latencies, s.worst[part] = append(s.latencies, latency), max(s.worst[part], latency)
	s.first, s.last = min(s.first, sent), max(s.last, received)
}

func (v *verifier) timing() *Timing {
	s := &v.clock
	if len(s.latencies) == 0 {
		return nil
	}
	t := &Timing{Samples: len(s.latencies), Min: slices.Min(s.latencies), Max: slices.Max(s.latencies), Worst: s.worst}
	t.Histogram = make([]int, histogramSteps)
	scale := histogramSteps / (float64(t.Max) - float64(t.Min) + 1)
	for _, latency := range s.latencies {
		t.Histogram[min(int((float64(latency)-float64(t.Min))*scale), histogramSteps-1)]++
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
	if s.last > s.first {
		t.Throughput = float64(t.Samples) / time.Duration(s.last-s.first).Seconds()
	}
	return t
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
