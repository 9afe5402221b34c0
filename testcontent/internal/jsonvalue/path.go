package jsonvalue

import (
	"errors"
	"fmt"
	"regexp"
	"strconv"
	"strings"

	"github.com/go-faster/jx"
)

// A Path leads from the top of a JSON value to a part of it.
type Path []Step

// A Step is a member of an object, an element of an array, or any of either.
type Step struct {
	Key   string
	Index int // -1 for a member
	Any   bool
}

var (
	pathStep   = regexp.MustCompile(`^(?:\.([^.\[\]"]+)|\.?\[(\d{1,9}|\*)\]|\.?\[("(?:[^"\\]|\\.)*")\])`)
	listedPath = regexp.MustCompile(`^(?:\["(?:[^"\\]|\\.)*"\]|[^,])*`)
	plainKey   = regexp.MustCompile(`^[\pL_][\pL\d_-]*$`)
)

// ParsePath reads a path such as meta.sent_at, $.items[*].id or ["a.b"].
func ParsePath(text string) (path Path, err error) {
	rest := text
	if strings.HasPrefix(rest, "$.") || strings.HasPrefix(rest, "$[") {
		rest = rest[1:]
	} else if !strings.HasPrefix(rest, ".") && !strings.HasPrefix(rest, "[") {
		rest = "." + rest
	}
	for rest != "" && err == nil {
		m := pathStep.FindStringSubmatch(rest)
		if m == nil {
			break
		}
		step := Step{Key: m[1], Index: -1, Any: m[1] == "*" || m[2] == "*"}
		if m[3] != "" {
			step.Key, err = strconv.Unquote(m[3])
		} else if m[2] != "" && !step.Any {
			step.Index, err = strconv.Atoi(m[2])
		}
		path, rest = append(path, step), rest[len(m[0]):]
	}
	if rest != "" || err != nil {
		return nil, fmt.Errorf(`%q is not a field path such as meta.time, items[*].id or ["a.b"]`, text)
	}
	return path, nil
}

// SplitPaths cuts a list of paths at the commas that are not in a quoted key.
func SplitPaths(list string) (paths []string) {
	for {
		first := listedPath.FindString(list)
		rest, more := strings.CutPrefix(list[len(first):], ",")
		paths = append(paths, strings.TrimSpace(first))
		if !more {
			return paths
		}
		list = rest
	}
}

func (p Path) String() string {
	var b strings.Builder
	b.WriteByte('$')
	for _, s := range p {
		switch {
		case s.Index >= 0:
			fmt.Fprintf(&b, "[%d]", s.Index)
		case plainKey.MatchString(s.Key):
			b.WriteString("." + s.Key)
		default:
			fmt.Fprintf(&b, "[%q]", s.Key)
		}
	}
	return b.String()
}

// leadsTo reports whether the step selects a member (index -1) or an element.
func (s Step) leadsTo(key []byte, index int) bool {
	return s.Any || s.Index == index && (index >= 0 || s.Key == string(key))
}

// Find returns the first value at the path in a JSON text, as it is written
// there. It reads no further than that value.
func (p Path) Find(text []byte) (jx.Raw, bool) {
	if len(p) == 1 && p[0].Index < 0 && !p[0].Any {
		if value := plainMember(text, p[0].Key); value != nil {
			return value, true
		}
	}
	var d jx.Decoder
	d.ResetBytes(text)
	for _, step := range p {
		if enter(&d, step) != nil {
			return nil, false
		}
	}
	d.Next() // pass the space before the value
	raw, err := d.Raw()
	return raw, err == nil
}

var errAbsent = errors.New("no such field")

// enter moves d to the start of the value that the step leads to.
func enter(d *jx.Decoder, step Step) (err error) {
	switch d.Next() {
	case jx.Object:
		var members jx.ObjIter
		members, err = d.ObjIter()
		for err == nil && members.Next() {
			if step.leadsTo(members.Key(), -1) {
				return nil
			}
			err = d.Skip()
		}
	case jx.Array:
		var elements jx.ArrIter
		elements, err = d.ArrIter()
		for i := 0; err == nil && elements.Next(); i++ {
			if step.leadsTo(nil, i) {
				return nil
			}
			err = d.Skip()
		}
	}
	return errAbsent
}
