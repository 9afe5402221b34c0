package explore

import (
	"context"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"slices"
	"testing"
	"testing/synctest"
	"time"

	"github.com/bridgectl/bridgectl/bridgetest/scenario"
	"github.com/bridgectl/bridgectl/bridgetest/stage"
	"github.com/bridgectl/bridgectl/clock"
	"github.com/bridgectl/bridgectl/internal/check"
	"github.com/bridgectl/bridgectl/testcontent"
)

// A model is a runner whose runs take a second each, and have the verdict that a function gives.
type model struct {
	judge      func(s schedule, timeout time.Duration) testcontent.Verdict
	last, kept schedule
}

const noStart testcontent.Verdict = "no start"

func (m *model) run(ctx context.Context, s schedule, timeout time.Duration) (testcontent.Reports, error) {
	if err := clock.Wait(ctx, clock.Real{}, time.Second); err != nil {
		return nil, err
	}
	m.last = s
	verdict := m.judge(s, timeout)
	if verdict == noStart {
		return nil, errors.New("the path is not live")
	}
	return testcontent.Reports{{Verdict: verdict, Checks: []testcontent.Check{{Name: "missing", Verdict: verdict}}}}, nil
}

func (m *model) keep() (string, string, error) {
	m.kept = m.last
	return "scenario", "history", nil
}

func testCast() cast {
	kinds := kindsOf([]string{"p"}, []string{"l"}, [][]string{nil})
	return cast{written: schedule{count: 1000}, kinds: kinds, mostMessages: 800, timeout: 10 * time.Second}
}

func (m *model) explore(ctx context.Context, t *testing.T, d time.Duration) *Result {
	t.Helper()
	e := Exploration{Duration: d, Seed: 1, Clock: clock.Real{}, Notes: io.Discard}
	result, err := (&search{Exploration: e, cast: testCast(), runner: m, deadline: e.Clock.Now().Add(d)}).run(ctx)
	check.NoError(t, err)
	return result
}

func has(s schedule, name string) bool {
	return slices.ContainsFunc(s.faults, func(f fault) bool { return f.Name == name })
}

func verdictIf(holds bool, verdict testcontent.Verdict) testcontent.Verdict {
	if holds {
		return verdict
	}
	return testcontent.Pass
}

func TestVerdicts(t *testing.T) {
	for name, c := range map[string]struct {
		onKill, want  testcontent.Verdict
		time, patient time.Duration
	}{
		"all pass":           {testcontent.Pass, testcontent.Pass, time.Minute, time.Hour},
		"one kind fails":     {testcontent.Fail, testcontent.Fail, time.Minute, time.Hour},
		"one kind is unsure": {testcontent.Inconclusive, testcontent.Inconclusive, time.Minute, time.Hour},
		"one cannot start":   {noStart, testcontent.Inconclusive, time.Minute, time.Hour},
		"no time":            {testcontent.Pass, testcontent.Inconclusive, time.Millisecond, time.Hour},
		"interrupted":        {testcontent.Pass, testcontent.Inconclusive, time.Minute, 30500 * time.Millisecond},
		"interrupted later":  {testcontent.Fail, testcontent.Fail, time.Minute, 4500 * time.Millisecond},
	} {
		synctest.Test(t, func(t *testing.T) {
			ctx, cancel := clock.Real{}.WithTimeout(t.Context(), c.patient)
			defer cancel()
			m := &model{judge: func(s schedule, _ time.Duration) testcontent.Verdict { return verdictIf(has(s, "kill p"), c.onKill) }}
			check.Equal(t, name, m.explore(ctx, t, c.time).Verdict, c.want)
		})
	}
}

func TestEachKindComesFirst(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		m := &model{judge: func(schedule, time.Duration) testcontent.Verdict { return testcontent.Pass }}
		for _, tried := range m.explore(t.Context(), t, time.Duration(1+len(testCast().kinds))*time.Second).Tried {
			check.Equal(t, "runs with "+tried.Kind, tried.Runs, 1)
		}
	})
}

func TestAFailureShrinksToWhatItNeeds(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		m := &model{judge: func(s schedule, _ time.Duration) testcontent.Verdict {
			return verdictIf(has(s, "kill p") && has(s, "cut l") && s.count >= 40, testcontent.Fail)
		}}
		found := m.explore(t.Context(), t, time.Hour).Finding
		if len(m.kept.faults) != 2 || m.kept.count > 44 || found.Failures != found.Repeats || found.Repeats < leastRepeats {
			t.Errorf("kept %s, which failed %d of %d", m.kept, found.Failures, found.Repeats)
		}
	})
}

func TestAShortTimeoutDoesNotDecide(t *testing.T) {
	for _, hurried := range []testcontent.Verdict{testcontent.Fail, noStart} {
		synctest.Test(t, func(t *testing.T) {
			m := &model{judge: func(s schedule, timeout time.Duration) testcontent.Verdict {
				if timeout == leastTimeout {
					return hurried
				}
				return verdictIf(has(s, "kill p"), testcontent.Fail)
			}}
			check.Equal(t, "the finding", m.explore(t.Context(), t, time.Minute).Finding.Schedule, "count 1, kill p after 1")
		})
	}
}

func TestAFailureThatNeverRepeatsStillFails(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		runs := 0
		m := &model{judge: func(schedule, time.Duration) testcontent.Verdict {
			runs++
			return verdictIf(runs == 2, testcontent.Fail)
		}}
		r := m.explore(t.Context(), t, time.Minute)
		got := fmt.Sprintf("%s: %s: %d of %d", r.Verdict, m.kept, r.Finding.Failures, r.Finding.Repeats)
		check.Equal(t, "the result", got, "fail: count 100, answer 503 after 50: 0 of 10")
	})
}

func TestAFaultKeepsTheOneThatMendsIt(t *testing.T) {
	s := schedule{count: 10, faults: []fault{{}, {}}}
	s.faults[1].Mend = func(context.Context) error { return nil }
	small := fewestFaults(s, func(s schedule) bool { return len(s.faults) > 0 })
	check.Equal(t, "faults", len(small.faults), 2)
}

func TestASeedGivesTheSameSchedules(t *testing.T) {
	draw := func(seed uint64) string { return testCast().random(rand.New(rand.NewPCG(seed, 0))).String() }
	first := draw(1)
	check.Equal(t, "the same seed", draw(1), first)
	check.Equal(t, "another seed gives the same", draw(2) == first, false)
}

func TestWhichProcessesAreHurt(t *testing.T) {
	s := &scenario.Scenario{Explore: map[string]bool{"durable": true, "fragile": false}}
	roles := map[*stage.Process]role{}
	add := func(name string, r role, command ...string) {
		p := &stage.Process{Name: name, Command: command}
		s.Stage.Processes, roles[p] = append(s.Stage.Processes, p), r
	}
	add("database", unknown)
	add("durable", server)
	add("fragile", entrance)
	add("front", entrance)
	add("ours", unknown, "/bin/self", "run")
	add("bridge", unknown)
	add("broker", server)
	hurt, spared := bridges(s, roles, "/bin/self")
	check.Equal(t, "hurt and spared", fmt.Sprint(hurt, spared), "[durable front ours bridge] [database fragile broker]")
}

func TestTheFirstRunIsTriedAgainIfItCannotStart(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		runs := 0
		m := &model{judge: func(schedule, time.Duration) testcontent.Verdict {
			runs++
			return verdictIf(runs == 1, noStart)
		}}
		check.Equal(t, "the verdict", m.explore(t.Context(), t, time.Minute).Verdict, testcontent.Pass)
	})
}
