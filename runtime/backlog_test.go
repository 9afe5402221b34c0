package runtime_test

import (
	"log/slog"
	"strings"
	"testing"
	"time"

	"github.com/bridgectl/bridgectl/runtime"
	"github.com/bridgectl/bridgectl/runtime/store"
)

var firstQueue = store.Queue{Route: "r", Target: "1"}

// backlog starts the route, and leaves three messages in its outbox.
func (r *rig) backlog() {
	r.out.fail(errDown)
	r.start()
	r.put("1", "2", "3")
}

func TestOrphansAreKeptReportedAndReplayed(t *testing.T) {
	for name, change := range map[string]func(*runtime.Route){
		"route renamed":  func(r *runtime.Route) { r.ID = "new" },
		"target renamed": func(r *runtime.Route) { r.To = []runtime.Target{{Name: "new", Sender: &target{}}} },
		"outbox removed": func(r *runtime.Route) { r.Delivery = runtime.DirectHold },
	} {
		t.Run(name, func(t *testing.T) {
			withOutbox(t, func(r *rig) {
				var log logLines
				r.cfg.Logger = slog.New(slog.NewTextHandler(&log, nil))
				r.backlog()
				change(&r.route)
				r.must(r.rt.Update(r.Context(), []string{"r"}, r.route))
				equal(r, "listed", strings.HasSuffix(r.depths(), "r/1=3?"), true)
				equal(r, "logged", strings.Contains(words(&log.record), `see bridgectl outbox" route=r target=1 messages=3`), true)

				var to target
				to.fail(errRefused, "2")
				n, err := r.rt.ReplayOutbox(r.Context(), firstQueue, &to, time.Minute)
				r.must(err)
				equal(r, "replayed", n, 3)
				equal(r, "delivered", to.ids()+", "+r.dead.ids(), "1 3, 2@1")
				equal(r, "still listed", strings.Contains(r.depths(), "?"), false)
			})
		})
	}
}

type logLines struct{ record[string] }

func (l *logLines) Write(line []byte) (int, error) { l.add(string(line)); return len(line), nil }

func TestOrphansOfTheDefaultStoreAreFoundAfterARestart(t *testing.T) {
	t.Chdir(t.TempDir())
	bubble(t, func(r *rig) {
		r.route.Delivery = runtime.SharedOutbox
		r.backlog()
		r.must(r.stop())
	})
	bubble(t, func(r *rig) {
		r.start()
		equal(r, "outbox", r.depths(), "r/1=3?")
	})
}

func TestAReplayGivesUpOnADeadTargetAndKeepsTheRest(t *testing.T) {
	withOutbox(t, func(r *rig) {
		r.backlog()
		r.must(r.stop())
		r.out.fail(errDown, "2")
		n, err := r.rt.ReplayOutbox(r.Context(), firstQueue, &r.out, time.Second)
		r.says(err, "accepted nothing for 1s")
		equal(r, "replayed", n, 1)
		equal(r, "outbox", r.depths(), "r/1=2")
	})
}

func TestAQueueInUseIsNeitherReplayedNorPurged(t *testing.T) {
	withOutbox(t, func(r *rig) {
		r.backlog()
		_, err := r.rt.ReplayOutbox(r.Context(), firstQueue, &target{}, time.Second)
		r.is(err, runtime.ErrDraining)
		seen, err := r.link().Backlogs(r.Context())
		r.must(err)
		r.is(runtime.PurgeOutbox(r.Context(), r.link(), seen[0]), runtime.ErrDraining)

		r.put("later")
		r.must(r.stop())
		r.must(runtime.PurgeOutbox(r.Context(), r.link(), seen[0]))
		equal(r, "outbox", r.depths(), "r/1=1")
	})
}
