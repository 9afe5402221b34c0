package runcmd

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strings"

	"github.com/bridgectl/bridgectl/internal/netaddr"
	"github.com/bridgectl/bridgectl/internal/urltext"
	"github.com/bridgectl/bridgectl/runtime"
	"github.com/bridgectl/bridgectl/runtime/monitor"
)

// monitorURL returns what precedes the API's paths, given a monitor's address
// or any URL of it.
func monitorURL(text string) (string, error) {
	if !strings.Contains(text, "://") {
		address, err := netaddr.Listen(text)
		if err != nil { // which repeats the text, and with it any password
			return "", errors.New("give the monitor's URL, or an address such as 127.0.0.1:8081")
		}
		text = "http://" + address
	}
	u, err := urltext.Parse(text)
	if err != nil {
		return "", err
	}
	if u.Scheme != "http" && u.Scheme != "https" || u.Host == "" {
		return "", errors.New("a monitor's URL starts with http:// or https://, and a host or a port")
	}
	u.Path, _, _ = strings.Cut(strings.TrimSuffix(u.Path, monitor.MetricsPath), "/api/v1/")
	u.RawQuery, u.Fragment = "", ""
	return strings.TrimSuffix(u.String(), "/"), nil
}

const maxAnswer = 16 << 20

// get asks a monitor. Any other server's 200 is an error.
func get[T any](ctx context.Context, url string) (answer T, err error) {
	req, err := http.NewRequestWithContext(ctx, http.MethodGet, url, nil)
	if err != nil {
		return answer, err
	}
	resp, err := http.DefaultClient.Do(req)
	if err != nil {
		return answer, errors.Unwrap(err) // without the URL
	}
	defer resp.Body.Close()
	body, err := io.ReadAll(io.LimitReader(resp.Body, maxAnswer))
	if err != nil {
		return answer, err
	}
	var common monitor.Ready
	if json.Unmarshal(body, &common) != nil || common.Level == runtime.Down {
		return answer, fmt.Errorf("the answer, with status %d, is not a bridgectl monitor's", resp.StatusCode)
	}
	err = json.Unmarshal(body, &answer)
	return answer, err
}
