package driver

import (
	"encoding/json"
	"fmt"
	"time"
)

// A Value is a header's value in a protocol that gives those types.
type Value = any

// Text returns a typed value as an envelope holds it: a text or bytes as they are,
// a time in RFC 3339, and anything else as JSON.
func Text(v Value) string {
	switch v := v.(type) {
	case nil:
		return ""
	case string:
		return v
	case []byte:
		return string(v)
	case time.Time:
		return v.UTC().Format(time.RFC3339Nano)
	case fmt.Stringer:
		return v.String()
	}
	if text, err := json.Marshal(v); err == nil {
		return string(text)
	}
	return fmt.Sprint(v)
}
