package wiretext_test

import (
	"math"
	"testing"
	"time"

	"github.com/bridgectl/bridgectl/transport/internal/wiretext"
)

func TestText(t *testing.T) {
	for want, value := range map[string]any{
		"": nil, `"a"`: `"a"`, "\xff": []byte{0xff}, "true": true, "7": byte(7), "0.1": float32(0.1), "NaN": math.NaN(),
		"9007199254740993":       int64(9007199254740993),
		"1m0s":                   time.Minute,
		"2020-01-02T02:04:05.5Z": time.Date(2020, 1, 2, 3, 4, 5, 5e8, time.FixedZone("", 3600)),
		`{"a":[1,"b",null]}`:     map[string]any{"a": []any{1, "b", nil}},
	} {
		if got := wiretext.Of(value); got != want {
			t.Errorf("Text(%#v) = %q; want %q", value, got, want)
		}
	}
}
