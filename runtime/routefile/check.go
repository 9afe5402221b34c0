package routefile

import (
	"errors"
	"strings"

	"github.com/bridgectl/bridgectl/internal/urltext"
)

// CheckAdvertise refuses what other instances could not forward messages to.
func CheckAdvertise(text string) error {
	if u, err := urltext.Parse(text); err != nil || u.Scheme != "http" && u.Scheme != "https" || u.Hostname() == "" || strings.ContainsAny(text, "@?#") {
		return errors.New("advertise wants the URL of this instance's monitor, such as http://10.0.0.7:8081")
	}
	return nil
}
