package traffic

import (
	"encoding/json"
	"testing"

	"github.com/bridgectl/bridgectl/internal/check"
	"github.com/bridgectl/bridgectl/testcontent"
)

func TestEverySizeIsExact(t *testing.T) {
	for size := MinSize; size < 300; size++ {
		tagger := testcontent.NewTagger()
		for e, err := range (Traffic{Size: size}).Messages(tagger) {
			check.NoError(t, err)
			if len(e.Payload) != size || !json.Valid(e.Payload) {
				t.Fatalf("%s has %d bytes, want %d of JSON", e.Payload, len(e.Payload), size)
			}
			if e.ID == tagger.Run()+"-101" {
				break
			}
		}
	}
}
