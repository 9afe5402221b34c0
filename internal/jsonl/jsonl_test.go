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

func TestOrdinaryJSONIsAPayload(t *testing.T) {
	for _, line := range []string{
		`{"order":3}`, `{"tenant":"t","payload":{"a":1}}`, `{"payload":"a","tenant":null}`, `{"":1,"payload":"a"}`,
		`{"id":7}`, `{"id":7,"payload":"a"}`, `{"id":"a","status":"shipped"}`, `{"id":"a","status":"failed"}`,
		`{"time":"today","payload":"a"}`, `{"payload":"a","payload_base64":""}`, `{"id_base64":"!"}`, `{"headers":["a"]}`,
		`{}`, `[1, 2]`, `"text"`, `-1.5e3`, `null`,
	} {
		got, err := Decode([]byte(" " + line + "\r\n"))
		if err != nil || !reflect.DeepEqual(got, []Message{{Payload: []byte(line)}}) {
			t.Errorf("%s gave %q, %v", line, got, err)
		}
	}
}

func TestRecordsAsPeopleWriteThem(t *testing.T) {
	for line, want := range map[string][]Message{
		`{"id":"m1"}`:                        {{ID: "m1"}},
		`{"id":null,"payload":{"a":1}}`:      {{Payload: []byte(`{"a":1}`)}},
		`{"headers":{"n":1}}`:                {{Headers: map[string]string{"n": "1"}}},
		`{"payload":"a","status":"unknown"}`: {{Payload: []byte("a")}},
		`{"payload":"a"} {"b":1}{"id":"m1"}`: {{Payload: []byte("a")}, {Payload: []byte(`{"b":1}`)}, {ID: "m1"}},
	} {
		if got, err := Decode([]byte(line)); err != nil || !reflect.DeepEqual(got, want) {
			t.Errorf("%s gave %q, %v", line, got, err)
		}
	}
}

func TestWhatIsNotJSON(t *testing.T) {
	for _, line := range []string{`{"payload":"a"`, `{"payload":"a"} x`, `{"a":1}}`, `"a":1}`, `1 2`, `1,2`, `text`} {
		if _, err := Decode([]byte(line)); err == nil || !strings.Contains(err.Error(), "not valid JSON") {
			t.Errorf("%s gave %v", line, err)
		}
	}
}
