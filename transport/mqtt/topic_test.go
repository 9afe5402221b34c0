package mqtt

import (
	"math/rand/v2"
	"strings"
	"testing"
)

func TestMatches(t *testing.T) {
	for _, c := range []struct{ filter, yes, no string }{
		{"#", "a a/b / a/$b", "$SYS/x"},
		{"+", "a", "a/b /a $a"},
		{"a/#", "a a/ a/b/c", "ab b/a A"},
		{"a/+", "a/b a/", "a a/b/c"},
		{"+/+", "/ /a a/b", "a $a/b"},
		{"a/+/#", "a/b a/b/c", "a"},
		{"a/b", "a/b", "a a/b/ a/bc"},
		{"$SYS/#", "$SYS/x", "SYS/x"},
	} {
		for want, topics := range map[bool]string{true: c.yes, false: c.no} {
			for topic := range strings.FieldsSeq(topics) {
				if matches(c.filter, topic) != want {
					t.Errorf("matches(%q, %q) is not %t", c.filter, topic, want)
				}
			}
		}
	}
}

func TestShapeAndTopicGiveTheFilter(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 4))
	word := func() string { return []string{"a", "b", "", "世界"}[random.IntN(4)] }
	for range 5000 {
		filter, topic := []string{"root"}, []string{"root"}
		for range random.IntN(14) {
			level := word()
			filter, topic = append(filter, []string{level, "+"}[random.IntN(2)]), append(topic, level)
		}
		if random.IntN(2) == 0 {
			filter = append(filter, "#")
			for range random.IntN(3) {
				topic = append(topic, word())
			}
		}
		f, name := strings.Join(filter, "/"), strings.Join(topic, "/")
		if s := shapeOf(f); s < 1 || s > maxShape || s.filter(name) != f || s.filter("other"+name) != "" {
			t.Fatalf("%q has the shape %b, which for %q gives %q", f, s, name, s.filter(name))
		}
	}
	if s := shapeOf(strings.Repeat("a/", 14) + "a"); s != 0 {
		t.Errorf("a filter of 15 levels has the shape %b", s)
	}
	if got := shapeOf("#").filter("a/b"); got != "#" {
		t.Errorf("the shape of # gives %q", got)
	}
}
