package testcontent

import (
	"math/bits"
	"time"
)

// A Timeline cuts a run into equal steps of time, from its first send on.
type Timeline struct {
	Start time.Time
	Step  time.Duration
	// Worst is the highest latency among the messages that were sent in each step.
	Worst []time.Duration
	// Arrived counts the first arrivals in each step. It is nil unless a tester has
	// watched the run, since only then are both sides' times from one clock.
	Arrived []int
}

// maxSteps bounds the length of a timeline. It has at least half as many, unless they are nanoseconds.
const maxSteps = 256

// A chronicle gathers a [Timeline]. A step is a power of two long, so that a time finds its own with a shift.
type chronicle struct {
	first, last int64 // Unix nanoseconds
	untimed     bool  // some message has no time
	shift       int
	worst       [maxSteps]time.Duration
	arrived     [maxSteps]int
}

// send notes the time of a sent message. All calls come before any of arrive.
func (c *chronicle) send(at int64) {
	c.untimed = c.untimed || at == 0
	if c.first == 0 || at < c.first {
		c.first = at
	}
	c.last = max(c.last, at)
}

// reach makes the timeline long enough to hold a time.
func (c *chronicle) reach(at int64) {
	c.last = max(c.last, at)
	for ; bits.Len64(uint64(c.last-c.first)>>c.shift) > bits.Len(maxSteps-1); c.shift++ {
		for i := range maxSteps / 2 {
			c.worst[i] = max(c.worst[2*i], c.worst[2*i+1])
			c.arrived[i] = c.arrived[2*i] + c.arrived[2*i+1]
		}
		clear(c.worst[maxSteps/2:])
		clear(c.arrived[maxSteps/2:])
	}
}

func (c *chronicle) arrive(sent, received int64, oneClock bool) {
	if c.untimed || received == 0 {
		return
	}
	if oneClock && received >= c.first {
		c.reach(received)
		c.arrived[(received-c.first)>>c.shift]++
	} else {
		c.reach(sent)
	}
	step := (sent - c.first) >> c.shift
	c.worst[step] = max(c.worst[step], time.Duration(received-sent))
}

func (c *chronicle) elapsed(at int64) time.Duration {
	if c.untimed {
		return 0
	}
	return time.Duration(at - c.first)
}

// timeline returns nil unless every message has a time, and those differ.
func (c *chronicle) timeline(run *Run) *Timeline {
	if c.untimed || c.last <= c.first {
		return nil
	}
	c.reach(c.last)
	t := &Timeline{Start: time.Unix(0, c.first).UTC()}
	if run != nil {
		for _, f := range run.Faults {
			c.reach(nanos(f.Ended))
		}
		t.Arrived = c.arrived[:c.steps()]
	}
	t.Step, t.Worst = 1<<c.shift, c.worst[:c.steps()]
	return t
}

func (c *chronicle) steps() int64 { return (c.last-c.first)>>c.shift + 1 }
