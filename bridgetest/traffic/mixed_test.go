package traffic

import (
	"encoding/json"
	"testing"
	"unicode/utf8"

	"github.com/bridgectl/bridgectl/testcontent"
)

func TestAMixHasOnlyWhatCanTravel(t *testing.T) {
	const limit = 4096
	for _, mix := range []Mix{{}, {Subjects: true, Raw: true}} {
		sizes, subjects := map[int]bool{}, map[string]bool{}
		var count, binary, notJSON int
		for e, err := range (Traffic{Mix: &mix, Size: limit, Subject: "in.a"}).Messages(testcontent.NewTagger()) {
			if err != nil || len(e.Payload) > limit {
				t.Fatalf("a payload of %d bytes, %v", len(e.Payload), err)
			}
			sizes[len(e.Payload)], subjects[e.Subject] = true, true
			if !utf8.Valid(e.Payload) {
				binary++
			}
			if !json.Valid(e.Payload) {
				notJSON++
			}
			if count++; count == 200 {
				break
			}
		}
		if len(sizes) < 100 || !sizes[limit] {
			t.Errorf("%+v: %d sizes; the limit is among them: %v", mix, len(sizes), sizes[limit])
		}
		if sizes[0] != mix.Raw || binary > 0 != mix.Raw || notJSON > binary != mix.Raw {
			t.Errorf("%+v: empty %v, %d binary, %d not JSON", mix, sizes[0], binary, notJSON)
		}
		if !subjects["in.a"] || subjects["in.a.deep.er.still"] != mix.Subjects {
			t.Errorf("%+v: subjects %v", mix, subjects)
		}
	}
}
