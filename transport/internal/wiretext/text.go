// Package wiretext converts between the texts of an envelope and the forms that protocols give them.
package wiretext

import (
	"encoding/json"
	"fmt"
	"time"
)

// Of returns a typed value as an envelope holds it: a text or bytes as they are,
// a time in RFC 3339, and anything else as JSON.
func Of(v any) string {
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
