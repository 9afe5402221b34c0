package explore

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/bridgectl/bridgectl/internal/check"
)

func TestTheWrittenScenario(t *testing.T) {
	path := filepath.Join(t.TempDir(), "s.yaml")
	check.NoError(t, os.WriteFile(path, []byte(`# Passes.
ports: [in]
faults: [{after: 1, kill: &name p}]
processes: [{name: *name, run: "x ${in} ${work} ${TOKEN} $${NOT}"}]
receive: [{url: u, no_duplicates: true}]
count: 5000
quiet: 1s
max_p99: 1s
`), 0o600))
	d, err := readDocument(path, "/there", []Flag{{"quiet", "2s"}, {"header", "a=${b}"}, {"header", "c: d"}, {"no-duplicates", "true"}})
	check.NoError(t, err)
	text, err := d.with(schedule{7, []fault{testCast().place(newKind(true, "kill", "p"), 3, time.Second)}})
	check.NoError(t, err)
	check.Equal(t, "the file", string(text), `dir: "/there"
ports: [in]
processes: [{name: p, run: "x ${in} ${work} ${TOKEN} $${NOT}"}]
receive: [{url: u}]
quiet: "2s"
header:
  - "a=$${b}"
  - "c: d"
count: 7
faults:
  - {after: 3 sent, kill: p, for: 1.01s}
`)
	if len(d.variables) != 1 || d.variables[0] != "TOKEN" {
		t.Errorf("the variables are %q, want TOKEN", d.variables)
	}
}

func TestFlagsThatMayHoldSecretsAreNamed(t *testing.T) {
	path := filepath.Join(t.TempDir(), "s.yaml")
	check.NoError(t, os.WriteFile(path, []byte("count: 1"), 0o600))
	d, err := readDocument(path, "/there", []Flag{
		{"send", "mqtt://me:secret@edge/a"}, {"receive", "mqtt://cloud/a"}, {"header", "key=secret"}, {"header", "a=b"}, {"quiet", "1s"},
	})
	check.NoError(t, err)
	var summary strings.Builder
	check.NoError(t, (&Result{Finding: &Finding{}, Sensitive: d.sensitive}).WriteSummary(&summary))
	if !strings.Contains(summary.String(), "it holds the values of --send, --header;") {
		t.Errorf("the summary is\n%s", &summary)
	}
}
