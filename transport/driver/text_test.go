package driver_test

import (
	"math"
	"testing"
	"time"

	"github.com/bridgectl/bridgectl/transport/driver"
)

func TestText(t *testing.T) {
	for want, value := range map[string]driver.Value{
		"": nil, `"a"`: `"a"`, "\xff": []byte{0xff}, "true": true, "7": byte(7), "0.1": float32(0.1), "NaN": math.NaN(),
		"9007199254740993":       int64(9007199254740993),
		"1m0s":                   time.Minute,
		"2020-01-02T02:04:05.5Z": time.Date(2020, 1, 2, 3, 4, 5, 5e8, time.FixedZone("", 3600)),
		`{"a":[1,"b",null]}`:     map[string]driver.Value{"a": []driver.Value{1, "b", nil}},
	} {
		if got := driver.Text(value); got != want {
			t.Errorf("Text(%#v) = %q; want %q", value, got, want)
		}
	}
}
