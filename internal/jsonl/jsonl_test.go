package jsonl

import (
	"reflect"
	"strings"
	"testing"
	"time"
)

func TestAMessageReadsBackByteForByte(t *testing.T) {
	for _, text := range []string{"plain", `{"a": [1]}`, `[1, 2]`, " {}", "two\nlines", "\xff\x00", `"quoted"`, "null"} {
		want := Message{ID: text, Subject: text, Headers: map[string]string{text: text}, Payload: []byte(text)}
		got, err := Decode(Append(nil, want, time.Unix(1, 2), "failed"))
		if err != nil || !reflect.DeepEqual(got, []Message{want}) {
			t.Errorf("%q came back as %q, %v", text, got, err)
		}
	}
}

func TestWhatIsNoRecord(t *testing.T) {
	for line, want := range map[string]string{
		`{"payload":"a"`:                      "not valid JSON",
		`{"payload":"a"} x`:                   "not a JSON object",
		`{"body":"a"}`:                        "the unknown key",
		`{"payload":"a","payload_base64":""}`: "more than one payload",
		`{"id_base64":"!"}`:                   "not base64",
		`{"time":"today"}`:                    "not RFC 3339",
		`{"status":"lost"}`:                   "is not acked",
	} {
		if _, err := Decode([]byte(line)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s gave %v; want %s", line, err, want)
		}
	}
}
