// Package httpauth checks the credentials of an HTTP request.
package httpauth

import (
	"crypto/subtle"
	"net/http"
	"strings"
)

// Authorized reports whether a request has the wanted Authorization, or none is
// wanted. If not, it answers 401.
func Authorized(w http.ResponseWriter, r *http.Request, want string) bool {
	scheme, secret, _ := strings.Cut(want, " ")
	gotScheme, got, _ := strings.Cut(r.Header.Get("Authorization"), " ")
	if want == "" || strings.EqualFold(gotScheme, scheme) && subtle.ConstantTimeCompare([]byte(got), []byte(secret)) == 1 {
		return true
	}
	w.Header().Set("WWW-Authenticate", scheme+` realm="bridgectl"`)
	http.Error(w, "wrong or missing credentials", http.StatusUnauthorized)
	return false
}
