package unwrap

import (
	"bytes"
	"regexp"
	"slices"
	"strings"

	"github.com/go-faster/jx"

	"github.com/bridgectl/bridgectl/testcontent/internal/jsonvalue"
)

// These bound a search, whose payload may be anything.
const (
	searchDepth = 8
	searchBytes = 256 << 20 // that steps are applied to, in all
	searchTries = 2000
	searchParts = 3 // of those that a step gives
	searchUnzip = 8 << 20
)

// Search returns the fewest steps that lead from a payload to a message for
// which found holds, or nil.
func Search(payload []byte, found func(payload []byte) bool) []string {
	type lead struct {
		steps []string
		part  Part
	}
	tries, size := 0, 0
	for queue := []lead{{part: Part{Payload: payload}}}; len(queue) > 0; queue = queue[1:] {
		from := queue[0]
		for _, text := range candidates(from.part.Payload) {
			tries++
			size += len(from.part.Payload)
			if tries > searchTries || size > searchBytes || len(from.steps) == searchDepth {
				return nil
			}
			steps := extend(from.steps, text, from.part)
			for _, p := range try(text, from.part) {
				if found(p.Payload) {
					return steps
				}
				size += len(p.Payload)
				queue = append(queue, lead{steps, p})
			}
		}
	}
	return nil
}

// try returns the first few parts that a step gives.
func try(text string, p Part) []Part {
	step, err := parseStep(text)
	if err != nil {
		return nil
	}
	parts, _ := (&Unwrapper{Limit: searchUnzip}).Apply(Steps{step}, p) // past the limit there are none
	parts = slices.DeleteFunc(parts, func(p Part) bool { return p.Failure != nil || len(p.Payload) == 0 })
	return slices.Clone(parts[:min(len(parts), searchParts)])
}

// extend adds a step, and makes one path of a field within a field.
func extend(steps []string, text string, to Part) []string {
	steps = slices.Clone(steps)
	name, isField := strings.CutPrefix(text, "field:")
	last := len(steps) - 1
	if !isField || !to.ValidJSON || last < 0 || !strings.HasPrefix(steps[last], "field:") {
		return append(steps, text)
	}
	if !strings.HasPrefix(name, "[") {
		steps[last] += "."
	}
	steps[last] += name
	return steps
}

// candidates returns the steps that a payload looks fit for.
func candidates(payload []byte) (steps []string) {
	d := jx.DecodeBytes(payload)
	switch isJSON := jx.Valid(payload); {
	case isJSON && d.Next() == jx.Array:
		return []string{eachStep.text}
	case isJSON:
		_ = d.ObjBytes(func(d *jx.Decoder, key []byte) error { // a scalar has no fields
			if kind := d.Next(); kind == jx.Object || kind == jx.Array || kind == jx.String {
				path := jsonvalue.Path{{Key: string(key), Index: -1}}.String()
				steps = append(steps, "field:"+strings.TrimPrefix(path[1:], "."))
			}
			return d.Skip()
		})
		return steps
	case bytes.HasPrefix(payload, []byte("\x1f\x8b")):
		return []string{gzipStep.text}
	case bytes.Contains(bytes.TrimSpace(payload), []byte("\n")):
		return []string{base64Step.text, linesStep.text}
	case bytes.IndexByte(payload, '{') > 0:
		return []string{logStep(payload)}
	}
	return []string{base64Step.text}
}

var wordBeforeObject = regexp.MustCompile(`^[^{]*?(\pL{2,40}[ :=]{0,3})\{`)

// logStep takes the object in a line of a log. It keeps to the lines with the same
// word before that, since a log may also mention what was dropped.
func logStep(line []byte) string {
	word := ""
	if match := wordBeforeObject.FindSubmatch(line); match != nil {
		word = string(match[1])
	}
	return "regex:" + word + `(\{.*\})`
}
