package wiretext

import (
	"cmp"
	"strings"
)

// A Property is a protocol's own field, as the headers that stand for it.
type Property struct {
	// Header is the protocol's name for it, which wins if the two differ.
	Header string
	// Common is the name that all transports have for it, if there is one. Its case does not matter.
	Common string
}

// Read puts the field's value in a message's headers.
func (p Property) Read(headers map[string]string, value string) {
	if value == "" {
		return
	}
	headers[p.Header] = value
	if p.Common != "" && p.common(headers) == "" {
		headers[p.Common] = value
	}
}

// Value returns what a message's headers have for the field.
func (p Property) Value(headers map[string]string) string {
	return cmp.Or(headers[p.Header], p.common(headers))
}

// Is reports whether a header stands for the field.
func (p Property) Is(name string) bool {
	return name == p.Header || p.Common != "" && strings.EqualFold(name, p.Common)
}

func (p Property) common(headers map[string]string) (value string) {
	if p.Common == "" {
		return ""
	}
	for name, other := range headers {
		if strings.EqualFold(name, p.Common) {
			value = max(value, other) // the same one each time, if there are several
		}
	}
	return value
}
