package clocktest

import (
	"fmt"
	"slices"
	"sort"
	"time"

	"github.com/bridgectl/bridgectl/clock"
)

// After returns the channel of a new timer. That timer is pending until it
// fires, even if nobody is listening any more.
func (f *Fake) After(d time.Duration) <-chan time.Time { return f.NewTimer(d).C() }

// NewTimer returns a timer that delivers its deadline, at once if d <= 0.
func (f *Fake) NewTimer(d time.Duration) clock.Timer {
	t := &timer{fake: f, c: make(chan time.Time, 1)}
	t.Reset(d)
	return t
}

// AfterFunc calls callback in its own goroutine, at once if d <= 0 and
// otherwise from [Fake.Advance].
func (f *Fake) AfterFunc(d time.Duration, callback func()) clock.Timer {
	if callback == nil {
		panic("clocktest: AfterFunc with a nil function")
	}
	t := &timer{fake: f, callback: callback}
	t.Reset(d)
	return t
}

// NewTicker returns a ticker with period d, and panics unless d is positive.
// An Advance over several periods delivers the first tick and drops the rest.
func (f *Fake) NewTicker(d time.Duration) clock.Ticker {
	t := ticker{&timer{fake: f, c: make(chan time.Time, 1)}}
	t.Reset(d)
	return t
}

// timer has either a channel or a callback. Its unexported methods need fake.mu.
type timer struct {
	fake     *Fake
	c        chan time.Time
	callback func()

	when   time.Time
	period time.Duration // positive for a ticker
}

func (t *timer) C() <-chan time.Time { return t.c }

func (t *timer) Stop() bool {
	t.fake.mu.Lock()
	defer t.fake.mu.Unlock()
	return t.stop()
}

func (t *timer) Reset(d time.Duration) bool {
	t.fake.mu.Lock()
	defer t.fake.mu.Unlock()
	return t.restart(t.fake.now.Add(d))
}

// stop counts an unreceived value as a prevented event, as package time does.
func (t *timer) stop() (prevented bool) {
	if i := slices.Index(t.fake.timers, t); i >= 0 {
		t.fake.timers = slices.Delete(t.fake.timers, i, i+1)
		prevented = true
	}
	select {
	case <-t.c:
		return true
	default:
		return prevented
	}
}

func (t *timer) restart(when time.Time) (prevented bool) {
	prevented = t.stop()
	switch {
	case when.After(t.fake.now):
		t.schedule(when)
	case t.callback != nil:
		go t.callback()
	default:
		t.send()
	}
	return prevented
}

func (t *timer) schedule(when time.Time) {
	f := t.fake
	t.when = when
	i := sort.Search(len(f.timers), func(i int) bool { return f.timers[i].when.After(when) })
	f.timers = slices.Insert(f.timers, i, t)
	if f.added != nil {
		close(f.added)
		f.added = nil
	}
}

func (t *timer) send() {
	select {
	case t.c <- t.fake.now:
	default: // the last tick is still unread
	}
}

// tickAfter returns the first time after skipTo that keeps the ticker's phase.
func (t *timer) tickAfter(skipTo time.Time) time.Time {
	return skipTo.Add(t.period - skipTo.Sub(t.when)%t.period)
}

type ticker struct{ *timer }

func (t ticker) Stop() { t.timer.Stop() }

func (t ticker) Reset(d time.Duration) {
	if d <= 0 {
		panic(fmt.Sprintf("clocktest: ticker period %v is not positive", d))
	}
	t.fake.mu.Lock()
	defer t.fake.mu.Unlock()
	t.period = d
	t.restart(t.fake.now.Add(d))
}
