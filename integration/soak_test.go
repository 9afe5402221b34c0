//go:build integration && soak

package integration

import (
	"io"
	"net/http"
	"regexp"
	"slices"
	"strconv"
	"testing"
	"time"

	"github.com/bridgectl/bridgectl/clock"
)

// gauges are what must stay flat, each with how far its median may drift.
var gauges = map[string]float64{"process_resident_memory_bytes": 4 << 20, "go_goroutines": 4, "process_open_fds": 2}

func TestSoak(t *testing.T) {
	need(t, "mosquitto")
	monitor := "127.0.0.1:" + freePorts(t)[0]
	t.Setenv("SOAK_MONITOR", monitor)
	run := startTest(t, "testdata/soak.yaml")

	samples := map[string][]float64{}
	ticker := clock.Real{}.NewTicker(2 * time.Second)
	defer ticker.Stop()
	for running := true; running; {
		select {
		case <-ticker.C():
			scrape(monitor, samples)
		case <-run.stderr.ended.Done():
			running = false
		}
	}

	o := run.expect(t, "pass")
	reloads := o.count(t, "bridge.log", "msg=reloaded")
	t.Logf("%d sent, %d missing, %d duplicated, %d faults, %d reloads", o.Counts.Sent, o.Counts.Missing, o.Counts.Duplicated, len(o.Faults), reloads)
	if reloads != 30 || o.NotOwed > 0 {
		t.Errorf("%d reloads and %d failed sends; want 30 and none", reloads, o.NotOwed)
	}
	for name, drift := range gauges {
		all := samples[name]
		if len(all) < 100 {
			t.Fatalf("only %d samples of %s", len(all), name)
		}
		// The first quarter is for warming up.
		early, late := median(all[len(all)/4:len(all)/2]), median(all[len(all)*3/4:])
		t.Logf("%s: %.0f in the second quarter, %.0f in the last", name, early, late)
		if late > early+drift {
			t.Errorf("%s grows", name)
		}
	}
}

var metricLine = regexp.MustCompile(`(?m)^(\w+) (\S+)$`)

// scrape adds nothing while the bridge has yet to start, or has ended.
func scrape(monitor string, samples map[string][]float64) {
	resp, err := http.Get("http://" + monitor + "/metrics")
	if err != nil {
		return
	}
	defer resp.Body.Close()
	text, _ := io.ReadAll(resp.Body)
	for _, m := range metricLine.FindAllStringSubmatch(string(text), -1) {
		if value, err := strconv.ParseFloat(m[2], 64); err == nil {
			samples[m[1]] = append(samples[m[1]], value)
		}
	}
}

func median(values []float64) float64 { return slices.Sorted(slices.Values(values))[len(values)/2] }
