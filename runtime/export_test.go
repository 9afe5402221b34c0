package runtime

import "net/http"

// Client returns what a standby forwards with.
func (rt *Runtime) Client() *http.Transport { return rt.client }
