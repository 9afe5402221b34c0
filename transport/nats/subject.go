package nats

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"strings"

	"github.com/bridgectl/bridgectl/transport/internal/params"
)

// maxSubject leaves room for the rest of a protocol line. A server closes the
// connection over one of more than 4,096 bytes, by default.
const maxSubject = 3900

// checkSubject refuses what is no subject or, with wildcards, no filter.
func checkSubject(subject string, wildcards bool) error {
	switch {
	case len(subject) > maxSubject:
		return fmt.Errorf("the subject is over %d bytes", maxSubject)
	case strings.ContainsFunc(subject, func(r rune) bool { return r <= ' ' || r == 0x7f }):
		return fmt.Errorf("the subject %.80q has a space or a control character", subject)
	}
	ended := false
	for word := range strings.SplitSeq(subject, ".") {
		switch {
		case word == "":
			return fmt.Errorf("the subject %.80q has an empty word", subject)
		case !wildcards && (word == "*" || word == ">"):
			return fmt.Errorf("the subject %.80q has a wildcard, which only a source may have", subject)
		case ended:
			return fmt.Errorf("the subject %.80q goes on after >", subject)
		}
		ended = word == ">"
	}
	return nil
}

// checkOwnSubject is for the subject that a message brings with it, which must not
// command the server, as $JS.API.STREAM.DELETE.ORDERS would, or pose as an answer.
func checkOwnSubject(subject string) error {
	switch {
	case subject == "":
		return errors.New("the message has no subject, and the URL gives none")
	case strings.HasPrefix(subject, "$") || strings.HasPrefix(subject, "_INBOX."):
		return fmt.Errorf("the subject %.80q is reserved, so only the URL may give it", subject)
	}
	return checkSubject(subject, false)
}

// covers reports whether a filter takes a subject, or all that another filter takes.
func covers(filter, subject string) bool {
	for {
		want, filterRest, filterGoesOn := strings.Cut(filter, ".")
		word, rest, goesOn := strings.Cut(subject, ".")
		switch {
		case want == ">":
			return true
		case want != word && (want != "*" || word == ">"):
			return false
		case !filterGoesOn || !goesOn:
			return filterGoesOn == goesOn
		}
		filter, subject = filterRest, rest
	}
}

const maxName = 255

func unfitForName(r rune) bool { return r <= ' ' || r == 0x7f || strings.ContainsRune(`.*>/\`, r) }

// nameParameter reads the name of a stream, a consumer or a domain.
func nameParameter(p *params.Reader, parameter string) string {
	name := p.String(parameter)
	if len(name) > maxName || strings.ContainsFunc(name, unfitForName) {
		p.Fail(fmt.Errorf(`the URL parameter %s must be up to %d bytes, with no space and none of . * > / \`, parameter, maxName))
	}
	return name
}

// consumerName is a route's own. A digest keeps apart the routes whose names had to be changed.
func consumerName(route string) string {
	const longest = 64
	fit := strings.Map(func(r rune) rune {
		if unfitForName(r) || r == '%' || r > 0x7f {
			return '_'
		}
		return r
	}, route)
	if fit == route && len(fit) <= longest {
		return "bridgectl-" + route
	}
	digest := sha256.Sum256([]byte(route))
	return fmt.Sprintf("bridgectl-%.*s-%x", longest, fit, digest[:6])
}
