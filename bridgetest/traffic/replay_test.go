package traffic

import (
	"bytes"
	"compress/gzip"
	"fmt"
	"strings"
	"testing"

	"github.com/bridgectl/bridgectl/internal/check"
	"github.com/bridgectl/bridgectl/testcontent/dump"
)

// replayed returns the format in which a text is read, and its payloads, one a line.
func replayed(t *testing.T, text string, format dump.Format) (dump.Format, string) {
	t.Helper()
	replay, err := NewReplay("file", strings.NewReader(text), format, 0)
	check.NoError(t, err)
	defer replay.Close()
	var payloads []string
	for e, err := range replay.messages {
		check.NoError(t, err)
		payloads = append(payloads, string(e.Payload))
		if len(payloads) == replay.Len {
			break
		}
	}
	return replay.Format, strings.Join(payloads, "\n")
}

const ownRecord = `{"id":"m1","subject":"a","payload":"text","time":"2026-01-02T15:04:05Z"}`

func TestPayloadsAreReplayedWhole(t *testing.T) {
	for _, text := range []string{
		`<order id="o-1"/>`,
		`weather,site=a temp=21 1700000000`,
		`plant/a {"temp":21}`,
		`{"type":"created","payload":{"a":1}}`,
		`{"id":"e1","payload":{"a":1}}`,
		`{"id":"e1","time":"2026-01-02T15:04:05Z","payload":{"a":1}}`,
		`{"id":"e1","payload":{"a":1},"time":1700000000}`,
		`{"target":"pump","payload":"on","time":"2026-01-02T15:04:05Z"}`,
		`{"topic":"a","partition":1,"payload":"b"}`,
		`{"Subject":"Hello","Body":"text"}`,
		`{"Messages":[{"Body":"text"}]}`,
		`{"id":"e1","subject":"a"}`,
		ownRecord + "\n" + `{"user":"u1","payload":"text"}`,
		"[INFO] started, at last",
		"[1] first\n[2] second",
		`[{"n":"a"},{"n":"b"}]` + "\n" + `[{"n":"c"}]`,
		strings.Repeat("a line of text\n", 40_000) + "beyond the sample",
	} {
		_, payloads := replayed(t, text+"\n", "")
		check.Equal(t, "the payloads", payloads, text)
	}
}

func TestDumpsAreReplayedAsMessages(t *testing.T) {
	for text, want := range map[string]dump.Format{
		ownRecord:            dump.JSONL,
		packed(t, ownRecord): dump.JSONL,
		`{"letter":1,"route":"r","target":"t","reason":"refused",` + ownRecord[1:]:                dump.JSONL,
		`{"payload":"text","headers":{"x-bridge.test-msg-id":"t-1"}}`:                             dump.JSONL,
		`{"topic":"a","qos":1,"payloadlen":4,"payload":"text"}`:                                   dump.Mosquitto,
		`{"topic":"a","partition":0,"offset":0,"tstype":"create","payload":"text"}`:               dump.Kcat,
		`[{"routing_key":"a","payload_bytes":4,"payload":"text","payload_encoding":"string"}] []`: dump.RabbitMQ,
		`{"Messages":[{"ReceiptHandle":"h","Body":"text"}]}`:                                      dump.SQS,
	} {
		format, payloads := replayed(t, text, "")
		check.Equal(t, "the format of "+text, format, want)
		check.Equal(t, "the payload of "+text, payloads, "text")
	}
}

func TestReplayFindsWherePayloadsEnd(t *testing.T) {
	for _, c := range []struct {
		text   string
		format dump.Format
		want   string
	}{
		{`[{"a":1},{"a":2}]`, "", "{\"a\":1}\n{\"a\":2}"},
		{"[\n  1,\n  2\n]\n", "", "1\n2"},
		{"\uFEFF[a] b\r\n\r\n[c] d\r\n", "", "[a] b\n[c] d"},
		{`[{"a":1},{"a":2}]`, Lines, `[{"a":1},{"a":2}]`},
		{"{{name}}\n", Lines, "{{name}}"},
		{"plant/a 21\n", dump.MosquittoVerbose, "21"},
		{ownRecord, dump.Bare, ownRecord},
	} {
		_, payloads := replayed(t, c.text, c.format)
		check.Equal(t, "the payloads of "+c.text, payloads, c.want)
	}
}

func TestReplayRefusesWhatItCannotRead(t *testing.T) {
	for _, c := range []struct {
		text   string
		format dump.Format
		want   string
	}{
		{"My dump\n" + ownRecord, "", "file:1: not a JSON object"},
		{"[\n{\"a\":1},\n{\"a\":", "", "file:3: "},
		{packed(t, "text"), Lines, "unpack it"},
	} {
		_, err := NewReplay("file", strings.NewReader(c.text), c.format, 0)
		check.Error(t, err, c.want)
	}
}

func packed(t *testing.T, text string) string {
	t.Helper()
	var out bytes.Buffer
	w := gzip.NewWriter(&out)
	_, err := w.Write([]byte(text))
	check.NoError(t, err)
	check.NoError(t, w.Close())
	return out.String()
}

func TestReplayDropsTheTrail(t *testing.T) {
	const record = `{"id":"m1","subject":"a","headers":{"X-Bridge.via":"1 2","a":"b"},"payload":"text","time":"2026-01-02T15:04:05Z"}`
	replay, err := NewReplay("file", strings.NewReader(record), dump.JSONL, 0)
	check.NoError(t, err)
	defer replay.Close()
	for e, err := range replay.messages {
		check.NoError(t, err)
		check.Equal(t, "the headers", fmt.Sprint(e.Headers), "map[a:b]")
		break
	}
}
