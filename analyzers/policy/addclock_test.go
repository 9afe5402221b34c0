package policy

import (
	"testing"

	"github.com/bridgectl/bridgectl/internal/check"
)

func TestAddClock(t *testing.T) {
	for text, want := range map[string]string{
		"":                                  "clock:\n  - old\n  - new\n",
		"# ours\r\nstrict: true":            "# ours\r\nstrict: true\r\nclock:\r\n  - old\r\n  - new\r\n",
		"clock: []\n":                       "clock: [new]\n",
		"\ufeffclock: [é, b] # why\n":       "\ufeffclock: [new, é, b] # why\n",
		"clock:\n- a # why\nstrict: true\n": "clock:\n- new\n- a # why\nstrict: true\n",
		"clock:\n    - a\n":                 "clock:\n    - new\n    - a\n",
		"clock: [new]\n":                    "clock: [new]\n",
		"{strict: true}":                    "",
		"clock: a":                          "",
	} {
		got, err := AddClock("f", []byte(text), "new", []string{"old"})
		check.Equal(t, "the text for "+text, string(got), want)
		check.Equal(t, "refused", err != nil, want == "")
	}
}
