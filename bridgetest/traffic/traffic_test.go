package traffic

import (
	"encoding/json"
	"testing"

	"github.com/bridgectl/bridgectl/testcontent"
)

func TestEverySizeIsExact(t *testing.T) {
	for size := MinSize; size < 300; size++ {
		for e, err := range (Traffic{Count: 101, Size: size}).messages(testcontent.NewTagger()) {
			if noError(t, err); len(e.Payload) != size || !json.Valid(e.Payload) {
				t.Fatalf("%s has %d bytes, want %d of JSON", e.Payload, len(e.Payload), size)
			}
		}
	}
}
