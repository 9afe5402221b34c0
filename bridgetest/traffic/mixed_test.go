package traffic

import (
	"encoding/json"
	"slices"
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
			count++
			if count == 200 {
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

func TestEachSourceSendsTheWholeMix(t *testing.T) {
	const limit, each = 4096, 20
	type seen struct{ binary, empty, awkward, largest, deep bool }
	for sources := 1; sources <= 5; sources++ {
		traffic := Traffic{Mix: &Mix{Subjects: true, Raw: true}, Size: limit, SourceSubjects: slices.Repeat([]string{"in"}, sources)}
		all, count := make([]seen, sources), 0
		for e, err := range traffic.Messages(testcontent.NewTagger()) {
			if err != nil {
				t.Fatal(err)
			}
			s := &all[SourceOf(e.ID, sources)]
			s.binary = s.binary || !utf8.Valid(e.Payload)
			s.empty = s.empty || len(e.Payload) == 0
			s.awkward = s.awkward || string(e.Payload) == awkwardText
			s.largest = s.largest || len(e.Payload) == limit
			s.deep = s.deep || e.Subject == "in/deep/er/still"
			count++
			if count == each*sources {
				break
			}
		}
		for i, s := range all {
			if s != (seen{true, true, true, true, true}) {
				t.Errorf("source %d of %d sent %+v", i+1, sources, s)
			}
		}
	}
}
