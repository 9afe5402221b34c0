package main

import (
	"encoding/json"
	"strings"
	"testing"
	"time"
)

func TestSendPacesItselfOnlyToMQTT(t *testing.T) {
	const note = "Sending 2,000 messages a second"
	w := testerDir(t)
	_, broker := mqttBroker(t)

	wantMatch(t, w.exec(0, "send", broker+"/a", "--count", "1000", "--out", "sent.jsonl"), note)
	var times []time.Time
	for line := range strings.Lines(w.contents("sent.jsonl")) {
		var record struct{ Time time.Time }
		noError(t, json.Unmarshal([]byte(line), &record))
		times = append(times, record.Time)
	}
	if took := times[len(times)-1].Sub(times[0]); took < 400*time.Millisecond {
		t.Errorf("1,000 messages were sent within %s, want about 500ms", took)
	}

	for _, args := range [][]string{
		{"send", broker + "/a", "--rate", "max"},
		{"send", broker + "/a", "--rate", "50000"},
		{"send", "file:a.jsonl"},
		{"test", "--send", broker + "/a", "--receive", broker + "/a", "--quiet", "10ms"},
	} {
		if out := w.exec(0, append(args, "--count", "5")...); strings.Contains(out, note) {
			t.Errorf("%v was paced", args)
		}
	}
}
