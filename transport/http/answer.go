package http

import (
	"bytes"
	"cmp"
	"fmt"
	"html"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode"

	"github.com/bridgectl/bridgectl/transport"
	"github.com/bridgectl/bridgectl/transport/internal/wiretext"
)

// A refusal is an answer that is no success. Its text leaves out the body, since
// errors reach the log and the monitor, and a body may hold anything.
type refusal struct {
	status int
	hint   string
	body   string
}

func (r refusal) Error() string {
	return strings.TrimSpace(fmt.Sprintf("the target answered %d %s", r.status, http.StatusText(r.status))) + r.hint
}

// Answer returns the start of the body, which a dead letter keeps.
func (r refusal) Answer() string { return r.body }

const (
	needsTLS         = ", since it speaks TLS; its URL must start with https://"
	needsCertificate = ", since it wants a client certificate that it trusts; set cert and key"
)

// connectionFaults are what servers say in a 400 that is no fault of the message.
var connectionFaults = map[string]string{
	"HTTP request to an HTTPS server":       needsTLS, // Go
	"HTTP request was sent to HTTPS port":   needsTLS, // nginx
	"speaking plain HTTP to an SSL-enabled": needsTLS, // Apache
	"host and port requires TLS":            needsTLS, // Tomcat
	"No required SSL certificate was sent":  needsCertificate,
	"The SSL certificate error":             needsCertificate,
}

// refused returns the error for an answer that is no success.
func (s *Sender) refused(resp *http.Response, body, payload []byte) error {
	r := refusal{status: resp.StatusCode, body: excerpt(s.censor.Replace(string(body)))}
	for phrase, hint := range connectionFaults {
		// An answer that quotes the message says nothing of the connection.
		if r.status == http.StatusBadRequest && bytes.Contains(body, []byte(phrase)) && !bytes.Contains(payload, []byte(phrase)) {
			r.hint = hint
			return r
		}
	}
	after := resp.Header.Get("Retry-After")
	return classify(r, after != "", s.pause(after))
}

// classify says what kind of error a refusal is. With retryAfter, the target has asked for a pause.
func classify(r refusal, retryAfter bool, pause time.Duration) error {
	later := transport.RetryAfter(r, pause)
	switch r.status {
	case http.StatusUnauthorized, http.StatusNotFound, http.StatusMethodNotAllowed, http.StatusProxyAuthRequired,
		http.StatusRequestTimeout, http.StatusGone, http.StatusRequestURITooLong, http.StatusMisdirectedRequest,
		http.StatusTooEarly, http.StatusUpgradeRequired, http.StatusTooManyRequests,
		http.StatusBadGateway, http.StatusServiceUnavailable, http.StatusGatewayTimeout:
		return later
	case http.StatusPaymentRequired, http.StatusForbidden, http.StatusLocked, http.StatusUnavailableForLegalReasons:
		return transport.Suspect(later) // of the account, or of one message, as when a firewall dislikes it
	}
	switch {
	case r.status >= 500:
		return transport.Suspect(later)
	case r.status < 400, r.status == http.StatusRequestEntityTooLarge && retryAfter:
		return later
	}
	return transport.Permanent(r)
}

// A Status is what a [Receiver] answers when its intake returns one as the error.
type Status int

func (s Status) Error() string { return refusal{status: int(s)}.Error() }

// BlamesMessage reports whether the status says that to send the same message again is no use.
func (s Status) BlamesMessage() bool {
	return transport.IsPermanent(classify(refusal{status: int(s)}, false, 0))
}

// pause reads a Retry-After.
func (s *Sender) pause(after string) time.Duration {
	if seconds, err := strconv.ParseUint(after, 10, 32); err == nil {
		return time.Duration(seconds) * time.Second
	}
	if at, err := http.ParseTime(after); err == nil {
		return max(at.Sub(s.clock.Now()), 0)
	}
	return 0
}

const excerptSize = 512

// excerpt returns the start of a text as one line that is safe in a terminal.
func excerpt(text string) string {
	if len(text) > excerptSize {
		text = text[:excerptSize] + "…"
	}
	words := strings.FieldsFunc(strings.ToValidUTF8(text, "\uFFFD"), func(r rune) bool { return r == ' ' || !unicode.IsPrint(r) })
	return strings.Join(words, " ")
}

// shortestSecret spares words such as "eu" or "v1", which occur in any text.
const shortestSecret = 6

// newCensor hides what an answer may repeat of a URL and its credentials, beyond what is shown anyway.
func newCensor(u *url.URL, authorization, shown string) *strings.Replacer {
	parts := append(strings.Split(u.EscapedPath(), "/"), u.EscapedPath(), u.RawQuery)
	for pair := range strings.SplitSeq(u.RawQuery, "&") {
		_, value, _ := strings.Cut(pair, "=")
		parts = append(parts, value)
	}
	parts = slices.DeleteFunc(parts, func(part string) bool { return len(part) < shortestSecret || strings.Contains(shown, part) })
	_, token, _ := strings.Cut(authorization, " ")
	password, _ := u.User.Password()

	var secrets []string
	for _, part := range append(parts, token, password) {
		plain := wiretext.Unescape(part)
		secrets = append(secrets, part, plain, html.EscapeString(plain))
	}
	slices.SortFunc(secrets, func(a, b string) int { return cmp.Compare(len(b), len(a)) })
	var pairs []string
	for _, secret := range secrets {
		if secret != "" {
			pairs = append(pairs, secret, "…")
		}
	}
	return strings.NewReplacer(pairs...)
}
