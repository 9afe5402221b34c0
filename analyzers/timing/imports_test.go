package timing_test

import (
	"os"
	"path/filepath"
	"testing"
	"testing/fstest"

	"github.com/bridgectl/bridgectl/analyzers/timing"
)

// countFindings checks p.go, in the folder a of a repository that has the given files.
func countFindings(t *testing.T, repository map[string]string) int {
	t.Helper()
	files := fstest.MapFS{".git/HEAD": {}}
	for name, text := range repository {
		files[name] = &fstest.MapFile{Data: []byte(text)}
	}
	dir := t.TempDir()
	if err := os.CopyFS(dir, files); err != nil {
		t.Fatal(err)
	}
	verdicts, err := timing.CheckPackage(filepath.Join(dir, "a"), map[string][]byte{"p.go": nil})
	if err != nil || len(verdicts) != 1 || verdicts[0].Err != nil {
		t.Fatalf("got %+v and %v, want one verdict", verdicts, err)
	}
	return len(verdicts[0].Findings)
}

func TestOptionsOfLibraries(t *testing.T) {
	const head = `package p
import ("context"; "github.com/avast/retry-go/v4"; "github.com/cenkalti/backoff/v4")
func plain() backoff.BackOff { return backoff.NewExponentialBackOff() }
func bound(ctx context.Context) backoff.BackOff { return backoff.WithContext(plain(), ctx) }
func f(ctx context.Context, concrete *backoff.ExponentialBackOff, unknown backoff.BackOff) {`
	for body, want := range map[string]int{
		"backoff.Retry(nil, concrete)":                                 1,
		"backoff.Retry(nil, unknown)":                                  0,
		"backoff.Retry(nil, plain())":                                  1,
		"backoff.Retry(nil, bound(ctx))":                               0,
		"o := []retry.Option{retry.Attempts(3)}; retry.Do(nil, o...)":  1,
		"o := []retry.Option{retry.Context(ctx)}; retry.Do(nil, o...)": 0,
	} {
		if got := countFindings(t, map[string]string{"a/p.go": head + body + "}"}); got != want {
			t.Errorf("%s: got %d findings, want %d", body, got, want)
		}
	}
}

func TestSiblingOfAModuleWithAMajorVersion(t *testing.T) {
	got := countFindings(t, map[string]string{
		"a/go.mod": "module corp.example/a/v2",
		"a/p.go":   `package a; import "corp.example/b"; func f() { <-b.Beat }`,
		"b/go.mod": "module corp.example/b",
		"b/b.go":   `package b; import "time"; var Beat <-chan time.Time`,
	})
	if got != 1 {
		t.Errorf("got %d findings, want 1", got)
	}
}
