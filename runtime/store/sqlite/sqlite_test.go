package sqlite

import (
	"bytes"
	"crypto/rand"
	"database/sql"
	"flag"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/bridgectl/bridgectl/runtime/store"
	"github.com/bridgectl/bridgectl/runtime/store/storetest"
)

var update = flag.Bool("update", false, "write the latest version's fixture, if there is none")

func ok(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func newPath(t *testing.T) string { return filepath.Join(t.TempDir(), "a #1?.db") }

func read(t *testing.T, path string) []byte {
	t.Helper()
	data, err := os.ReadFile(path)
	ok(t, err)
	return data
}

func fixture(version int) string { return fmt.Sprintf("testdata/v%d.db", version) }

func copyFixture(t *testing.T, version int) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "bridge.db")
	ok(t, os.WriteFile(path, read(t, fixture(version)), 0o600))
	return path
}

// alter runs a script on a file. With crash, it leaves the change in the log.
func alter(t *testing.T, path, script string, crash bool) {
	t.Helper()
	db, err := sql.Open("sqlite", path)
	ok(t, err)
	_, err = db.Exec(script)
	ok(t, err)
	if crash {
		for _, name := range []string{path, path + "-wal"} {
			defer func(data []byte) { ok(t, os.WriteFile(name, data, 0o600)) }(read(t, name))
		}
	}
	ok(t, db.Close())
}

func TestConformance(t *testing.T) {
	storetest.Run(t, newPath, func(_ *testing.T, path string) store.Store { return New(path) })
}

func TestOpensEveryVersion(t *testing.T) {
	if latest := fixture(len(migrations)); *update && sizeOf(latest) == 0 {
		t.Run("update", func(t *testing.T) { storetest.Fill(t, New(latest)) })
	}
	for i := range migrations {
		storetest.CheckFilled(t, New(copyFixture(t, i+1)))
	}
}

func TestRecoversFromItsLog(t *testing.T) {
	path := copyFixture(t, 1)
	alter(t, path, `UPDATE bridgectl_letters SET reason = 'old'`, false)
	alter(t, path, `UPDATE bridgectl_letters SET reason = 'refused'`, true)
	storetest.CheckFilled(t, New(path))
}

func TestRefusesAndLeavesUntouched(t *testing.T) {
	const damaged, foreign, newer = "it is damaged", "not a bridgectl store", "use a newer bridgectl"
	for name, test := range map[string]struct {
		script string
		crash  bool
		edit   func([]byte) []byte
		want   string
	}{
		"newer":               {script: `PRAGMA user_version = 99`, want: newer},
		"newer after a crash": {script: `PRAGMA user_version = 99`, crash: true, want: newer},
		"foreign":             {script: `PRAGMA application_id = 0; PRAGMA user_version = 0; PRAGMA journal_mode = DELETE`, want: foreign},
		"another program's":   {script: `PRAGMA application_id = 7`, want: foreign},
		"a missing table":     {script: `DROP TABLE bridgectl_keys`, want: damaged},
		"a missing column":    {script: `ALTER TABLE bridgectl_leases DROP COLUMN secret`, crash: true, want: damaged},
		"only a log":          {script: `DELETE FROM bridgectl_keys`, crash: true, edit: func([]byte) []byte { return nil }, want: damaged},
		"less a page":         {edit: func(b []byte) []byte { return b[:len(b)-4096] }, want: damaged},
		"less a byte":         {edit: func(b []byte) []byte { return b[:len(b)-1] }, want: damaged},
		"one byte":            {edit: func(b []byte) []byte { return b[:1] }, want: damaged},
		"text":                {edit: func([]byte) []byte { return []byte("routes: []\n") }, want: damaged},
		"a page of garbage":   {edit: func(b []byte) []byte { copy(b[4096:], bytes.Repeat([]byte{0xAB}, 4096)); return b }, want: damaged},
	} {
		t.Run(name, func(t *testing.T) {
			path := copyFixture(t, 1)
			alter(t, path, test.script, test.crash)
			if test.edit != nil {
				ok(t, os.WriteFile(path, test.edit(read(t, path)), 0o600))
			}
			contents := func() string {
				log, _ := os.ReadFile(path + "-wal") // there may be none
				return string(read(t, path)) + "\n" + string(log)
			}
			before, s := contents(), New(path)
			if _, err := s.Swap(t.Context(), nil, store.Letter{}); !strings.Contains(fmt.Sprint(err), test.want) || !strings.Contains(err.Error(), path) {
				t.Errorf("got %v, want %q and the path", err, test.want)
			}
			ok(t, s.Close())
			if contents() != before {
				t.Error("the store was changed")
			}
		})
	}
}

func TestClaimsPastDamagedAndMissingRows(t *testing.T) {
	path := copyFixture(t, 1)
	alter(t, path, `
		UPDATE bridgectl_outbox SET message = x'ff';
		UPDATE bridgectl_letters SET message = x'ff';
		DELETE FROM bridgectl_outbox WHERE position NOT IN (SELECT last FROM bridgectl_queues)`, false)
	tr := newTraffic(t, path)
	if rows, err := tr.s.Claim(t.Context(), tr.fence, store.Queue{Route: "route", Target: "b"}, 0, 1); len(rows) != 1 || rows[0].Err == nil || string(rows[0].Envelope.Payload) != "\xff" {
		t.Errorf("got %v, %v, want one damaged row", rows, err)
	}
	if letters, err := tr.s.List(t.Context(), store.Query{}); len(letters) != 1 || letters[0].Target != store.Unreadable {
		t.Errorf("got %v, %v, want one unreadable letter", letters, err)
	}
}

// traffic passes keyed messages through one queue.
type traffic struct {
	*testing.T
	s     store.Store
	fence store.Fence
}

func newTraffic(t *testing.T, path string) traffic {
	s := NewWithLogger(path, slog.New(slog.DiscardHandler))
	t.Cleanup(func() { ok(t, s.Close()) })
	l, err := s.Acquire(t.Context(), "traffic", store.Holder{ID: "a"}, time.Hour, false)
	ok(t, err)
	return traffic{t, s, l.Fence}
}

func (tr traffic) add(n int) (int, error) {
	entries := make([]store.Entry, n)
	for i := range entries {
		rand.Read(entries[i].Key[:])
		entries[i].Envelope.Payload = make([]byte, 700)
	}
	return tr.s.Append(tr.Context(), store.Appending{Route: "r", Targets: []string{"t"}, MaxDepth: 1 << 20, Entries: entries})
}

func (tr traffic) drain() int {
	q := store.Queue{Route: "r", Target: "t"}
	rows, err := tr.s.Claim(tr.Context(), tr.fence, q, 0, 1<<20)
	ok(tr.T, err)
	if len(rows) > 0 {
		ok(tr.T, tr.s.Complete(tr.Context(), tr.fence, q, rows[len(rows)-1].Position))
	}
	return len(rows)
}

func TestStopsGrowing(t *testing.T) {
	path := newPath(t)
	tr := newTraffic(t, path)
	sizesAfter := func(rounds int) (file, log int64) {
		for range rounds {
			_, err := tr.add(512)
			ok(t, err)
			tr.drain()
		}
		return sizeOf(path), sizeOf(path + "-wal")
	}
	file, log := sizesAfter(16)
	if laterFile, laterLog := sizesAfter(24); laterFile > file*5/4 || laterLog > log*5/4 {
		t.Errorf("the file grew from %d to %d bytes, and its log from %d to %d", file, laterFile, log, laterLog)
	}
}

func TestRunsMoreQueriesThanItKeeps(t *testing.T) {
	db, err := openDB(":memory:")
	ok(t, err)
	defer db.Close()
	for i := range 4 * maxPrepared {
		var sum int
		term := i % (2 * maxPrepared)
		ok(t, db.QueryRow(fmt.Sprint(`SELECT ? + `, term), i).Scan(&sum))
		if sum != i+term {
			t.Fatalf("%d + %d = %d", i, term, sum)
		}
	}
}
