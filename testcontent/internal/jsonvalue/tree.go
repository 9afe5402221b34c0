package jsonvalue

import (
	"bytes"
	"errors"
	"slices"
	"strconv"
	"unicode/utf8"

	"github.com/go-faster/jx"
)

// A Tree is a parsed JSON value, its objects sorted by key. Parsing again
// reuses its memory.
type Tree struct {
	value
	open    []node // the children of the containers that are being parsed
	scalars int32  // how many have been parsed
	dec     jx.Decoder

	// A text that has the shape has the model's tree too, but for its scalars.
	shape Shape
	model value
}

type value struct {
	root  node
	nodes []node // the children of each container, side by side
	text  []byte // decoded keys and scalars
}

func (v *value) set(to *value) {
	v.root, v.nodes, v.text = to.root, append(v.nodes[:0], to.nodes...), append(v.text[:0], to.text...)
}

// A node's value is a range of text or, for a container, of nodes.
type node struct {
	kind       jx.Type
	key, value span
	nth        int32 // among the scalars, as they are written
}

func (n *node) isContainer() bool { return n.kind == jx.Object || n.kind == jx.Array }

type span struct{ start, end int32 }

func (t *Tree) bytes(s span) []byte    { return t.text[s.start:s.end] }
func (t *Tree) children(n node) []node { return t.nodes[n.value.start:n.value.end] }

// errNoValue says that a text is not JSON, or that parsers disagree on its value.
var errNoValue = errors.New("not JSON with one meaning")

// Parse fails with [ErrTooDeep], or if the text has no value to compare: it is
// not JSON, repeats a key, or is not valid Unicode.
func (t *Tree) Parse(text []byte) (err error) {
	if !utf8.Valid(text) {
		return errNoValue
	}
	if 0 < len(text) && len(text) <= maxShape && t.shape.match(text) == len(text) {
		return t.fillModel(text)
	}
	t.nodes, t.text, t.open, t.scalars = t.nodes[:0], t.text[:0], t.open[:0], 0
	t.dec.ResetBytes(text)
	if t.root, err = t.parse(span{}); err != nil {
		return Cause(err)
	}
	if !AtEnd(&t.dec) || Lossy(text, t.text) {
		return errNoValue
	}
	if t.shape.miss(text) {
		t.model.set(&t.value)
	}
	return nil
}

// kinds has the type of a value by its first byte.
var kinds = func() (kinds [256]jx.Type) {
	for c := range kinds {
		kinds[c] = jx.Raw{byte(c)}.Type()
	}
	return kinds
}()

// fillModel makes the tree of the text that the shape has just matched.
func (t *Tree) fillModel(text []byte) (err error) {
	t.set(&t.model)
	offset, escapes := int32(len(t.text)), bytes.IndexByte(text, '\\') >= 0
	t.text = append(t.text, text...)
	for i := range t.nodes {
		n := &t.nodes[i]
		if n.isContainer() {
			continue
		}
		at := t.shape.holes[n.nth].scalar
		switch n.kind = kinds[text[at.start]]; {
		case n.kind != jx.String:
			n.value = span{offset + at.start, offset + at.end}
		case !escapes:
			n.value = span{offset + at.start + 1, offset + at.end - 1}
		default:
			t.dec.ResetBytes(text[at.start:at.end])
			if *n, err = t.parse(n.key); err != nil {
				return Cause(err)
			}
		}
	}
	if escapes && Lossy(text, t.text) {
		return errNoValue
	}
	return nil
}

func (t *Tree) parse(key span) (n node, err error) {
	n = node{kind: t.dec.Next(), key: key, nth: t.scalars}
	start, first := len(t.text), len(t.open)
	switch n.kind {
	case jx.Invalid:
		return n, errNoValue
	case jx.Array:
		err = t.dec.Arr(func(*jx.Decoder) error { return t.parseChild(nil) })
	case jx.Object:
		err = t.dec.ObjBytes(func(_ *jx.Decoder, key []byte) error { return t.parseChild(key) })
		if err == nil {
			err = t.sort(t.open[first:])
		}
	case jx.String:
		t.text, err = t.dec.StrAppend(t.text)
	default:
		t.text, err = t.dec.RawAppend(t.text)
	}
	n.value = span{int32(start), int32(len(t.text))}
	if n.isContainer() {
		n.value = span{int32(len(t.nodes)), int32(len(t.nodes) + len(t.open) - first)}
		t.nodes, t.open = append(t.nodes, t.open[first:]...), t.open[:first]
	} else {
		t.scalars++
	}
	return n, err
}

func (t *Tree) parseChild(key []byte) error {
	start := len(t.text)
	t.text = append(t.text, key...)
	child, err := t.parse(span{int32(start), int32(len(t.text))})
	t.open = append(t.open, child)
	return err
}

func (t *Tree) sort(members []node) (err error) {
	// A sort compares every two elements that end up as neighbours, and none with itself.
	slices.SortFunc(members, func(a, b node) int {
		order := compareKeys(t.bytes(a.key), t.bytes(b.key))
		if order == 0 {
			err = errNoValue
		}
		return order
	})
	return err
}

// compareKeys puts short keys first, which mostly spares comparing bytes.
func compareKeys(a, b []byte) int {
	if len(a) != len(b) {
		return len(a) - len(b)
	}
	return bytes.Compare(a, b)
}

// show spells a scalar, and sums up a container.
func (t *Tree) show(n node) string {
	switch n.kind {
	case jx.Object:
		return "an object of " + strconv.Itoa(len(t.children(n)))
	case jx.Array:
		return "an array of " + strconv.Itoa(len(t.children(n)))
	case jx.String:
		return `"` + string(t.bytes(n.value)) + `"`
	}
	return string(t.bytes(n.value))
}
