package servicebus

import (
	"encoding/hex"
	"testing"

	"github.com/Azure/go-amqp"

	"github.com/bridgectl/bridgectl/transport/internal/wiretext"
)

func TestMendedValues(t *testing.T) {
	described := func(name string) string { return hex.EncodeToString(append([]byte{0, 0xa3, byte(len(name))}, name...)) }
	for wire, want := range map[string]string{
		"73000000e9":                         "é",
		"7432000019":                         "2.5",
		"746cb8967f":                         "9999999",
		"84b1800000000004d2":                 "-12.34",
		"94303c00000000000000000000000007cf": "19.99",
		"9430460000000000000000000000000001": "1e3",
		"747c000000":                         "NaN",
		"74f8000000":                         "-Infinity",
		"c0070273000000e941":                 `["é",true]`,
		"e00a02730000006100000062":           `["a","b"]`,
		described("com.microsoft:uri") + "a103613a62":                     "a:b",
		described("com.microsoft:datetime-offset") + "81089f7ff5f7b58001": "1970-01-01T00:00:00.0000001Z",
		described("com.microsoft:timespan") + "810000000035a4e900":        "90s",
	} {
		data, err := hex.DecodeString("005377" + wire)
		if err != nil {
			t.Fatal(err)
		}
		var m amqp.Message
		if err := m.UnmarshalBinary(mendMessage(data, 0)); err != nil || wiretext.Of(m.Value) != want {
			t.Errorf("%s is read as %v, %v; want %s", wire, m.Value, err, want)
		}
	}
}

func FuzzMendSurvivesAnything(f *testing.F) {
	f.Add([]byte("\x00\x53\x74\xc1\x09\x02\xa1\x01k\x73\x00\x00\x00a\x00\x53\x75\xa0\x01x"))
	f.Add([]byte("\x00\x53\x77\xc1\x14\x02\xa1\x07message\xa0\x08\x00\x53\x77\x74\x32\x00\x00\x19"))
	f.Add([]byte("\x00\x53\x77\xe0\x04\x02\x50\x01\x02"))
	f.Fuzz(func(t *testing.T, data []byte) {
		mended := mendMessage(data, 0)
		if len(data) > 0 && len(mended) == 0 {
			t.Errorf("%x is gone", data)
		}
	})
}
