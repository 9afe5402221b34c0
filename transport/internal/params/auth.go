package params

import (
	"encoding/base64"
	"errors"
	"net/url"
	"strings"
	"unicode"
)

// Authorization returns the value of the HTTP header for a URL's user and
// password, or for its parameter token, or "".
func (p *Reader) Authorization(user *url.Userinfo) string {
	token := read(p, "token", "", "a text on one line", func(text string) (string, bool) {
		text = strings.TrimSpace(text) // such as the newline at the end of a secret's file
		return text, text != "" && !strings.ContainsFunc(text, unicode.IsControl)
	})
	switch {
	case token != "" && user != nil:
		p.Fail(errors.New("the URL has both a user and a token"))
	case token != "":
		return "Bearer " + token
	case user != nil:
		password, _ := user.Password()
		if user.Username()+password == "" {
			p.Fail(errors.New("the URL's user and password are both empty"))
		}
		return "Basic " + base64.StdEncoding.EncodeToString([]byte(user.Username()+":"+password))
	}
	return ""
}
