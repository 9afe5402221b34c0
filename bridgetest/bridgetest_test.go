package bridgetest_test

import (
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"sync"
	"testing"

	"github.com/bridgectl/bridgectl/bridgetest"
)

// The bridge is a link, which passes on whatever it is given.
const throughALink = `
ports: [in, out]
send: http://127.0.0.1:${in}/orders
receive: http://127.0.0.1:${out}/orders
count: 20
quiet: 1ms
links: [{name: wire, listen: "${in}", to: "${out}"}]
`

func scenarioFile(t *testing.T) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "link.yaml")
	if err := os.WriteFile(path, []byte(throughALink), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

func TestAPassReturnsItsReport(t *testing.T) {
	if r := bridgetest.Run(t, scenarioFile(t), "--count", "30")[0]; r.Received != 30 {
		t.Errorf("%d received, want the 30 of the flag", r.Received)
	}
}

// A doomed test notes why it fails, and does not fail the real one.
type doomed struct {
	testing.TB
	why string
}

func (d *doomed) Fatal(args ...any) {
	d.why = fmt.Sprint(args...)
	runtime.Goexit()
}

func TestAnythingElseFailsTheTest(t *testing.T) {
	for want, args := range map[string][]string{
		"INCONCLUSIVE":            {scenarioFile(t), "--header", "never-sent"},
		"unknown flag: --ordred":  {scenarioFile(t), "--ordred"},
		"--count is given twice":  {scenarioFile(t), "--count=1", "--count=2"},
		"give both --send and --": nil,
	} {
		d := &doomed{TB: t}
		var running sync.WaitGroup
		running.Go(func() { bridgetest.Run(d, args...) })
		running.Wait()
		if !strings.Contains(d.why, want) {
			t.Errorf("%q: got %q, want %q", args, d.why, want)
		}
	}
}
