package dump

import (
	"fmt"
	"slices"
	"strings"
	"testing"
)

func TestSQSEncoding(t *testing.T) {
	const attributes = `"MessageAttributes": {
		"x-bridge.message-id": {"StringValue": "order%201", "DataType": "String"},
		"x-bridge.headers": {"StringValue": "a+name=%00", "DataType": "String"},
		"X-Bridge.test-Msg-Id": {"StringValue": "t-1", "DataType": "String"}}`
	const binary = `"Body": "{\"x-bridge.base64\":\"AP8=\",\"_tid\":\"t-1\"}"`
	const printed = `{"Messages": [
		{"MessageId": "m1", ` + binary + `, ` + attributes + `},
		{` + attributes + `, "MessageId": "m2", "Body": "plain"}]}
{"Messages": [
		{"MessageId": "m3", ` + binary + `},
		{"MessageId": "m4", "Body": "{\"x-bridge.base64\":\"\",\"_tid\":\"t-2\"}"},
		{"MessageId": "m5", "Body": "{\"x-bridge.base64\":\"\",\"added\":1}"}]}`
	want := []string{
		`"order 1" [{"a name" "\x00"} {"X-Bridge.test-Msg-Id" "t-1"}] "\x00\xff" <nil>`,
		`"order 1" [{"a name" "\x00"} {"X-Bridge.test-Msg-Id" "t-1"}] "plain" <nil>`,
		`"m3" [{"x-bridge.test-msg-id" "t-1"}] "\x00\xff" <nil>`,
		`"m4" [{"x-bridge.test-msg-id" "t-2"}] "" <nil>`,
		`"m5" [] "{\"x-bridge.base64\":\"\",\"added\":1}" <nil>`,
	}

	reader, err := NewReader("dump", strings.NewReader(printed), Options{})
	if err != nil {
		t.Fatal(err)
	}
	defer reader.Close()
	var got []string
	for r, err := range reader.Records() {
		if err != nil {
			t.Fatal(err)
		}
		got = append(got, fmt.Sprintf("%q %q %q %v", r.ID, r.Headers, r.Payload, r.Err))
	}
	if !slices.Equal(got, want) {
		t.Errorf("got\n%s\nwant\n%s", strings.Join(got, "\n"), strings.Join(want, "\n"))
	}
}
