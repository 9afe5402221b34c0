package runcmd

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strings"

	"github.com/bridgectl/bridgectl/runtime"
	"github.com/bridgectl/bridgectl/runtime/monitor"
	"github.com/bridgectl/bridgectl/transport/driver"
)

// monitorURL returns what precedes the API's paths, given a monitor's address
// or any URL of it.
func monitorURL(text string) (string, error) {
	if !strings.Contains(text, "://") {
		address, err := driver.ListenAddress(text)
		return "http://" + address, err
	}
	u, err := driver.ParseURL(text)
	if err != nil {
		return "", err
	}
	if u.Scheme != "http" && u.Scheme != "https" {
		return "", errors.New("a monitor's URL starts with http:// or https://")
	}
	u.Path, _, _ = strings.Cut(u.Path, "/api/v1/")
	u.RawQuery, u.Fragment = "", ""
	return strings.TrimSuffix(u.String(), "/"), nil
}

const maxAnswer = 16 << 20

// get asks a monitor. Any other server's 200 is an error.
func get[T monitor.Ready | runtime.DeepHealth](ctx context.Context, url string) (answer T, err error) {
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
