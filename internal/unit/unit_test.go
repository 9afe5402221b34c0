package unit_test

import (
	"testing"
	"time"

	"github.com/bridgectl/bridgectl/internal/unit"
)

func expect[T comparable](t *testing.T, parse func(string) (T, bool), good map[string]T, bad ...string) {
	t.Helper()
	for text, want := range good {
		if got, ok := parse(text); !ok || got != want {
			t.Errorf("%q gives %v, %v; want %v", text, got, ok, want)
		}
	}
	for _, text := range bad {
		if got, ok := parse(text); ok {
			t.Errorf("%q gives %v; want a refusal", text, got)
		}
	}
}

func TestCount(t *testing.T) {
	parse := func(text string) (int, bool) { return unit.Count(text, 1, 2_000_000) }
	good := map[string]int{"1": 1, "1000": 1000, "1,000": 1000, "2_000_000": 2_000_000}
	expect(t, parse, good, "", "0", "-1", "2000001", "1,5", "1,0000", ",100", "1.5", "1e3")
}

func TestSize(t *testing.T) {
	parse := func(text string) (int, bool) { return unit.Size(text, 64, unit.MaxSize) }
	good := map[string]int{"64": 64, "1kB": 1000, "64 KiB": 65536, "1GiB": 1 << 30}
	expect(t, parse, good, "", "63", "2GiB", "16EiB", "-1", "large")
}

func TestDuration(t *testing.T) {
	good := map[string]time.Duration{"500ms": 500 * time.Millisecond, "1h30m": 90 * time.Minute}
	expect(t, unit.Duration, good, "", "0", "-1s", "30")
}
