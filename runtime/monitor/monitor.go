package monitor

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"net/http"
	"strconv"
	"strings"

	"github.com/bridgectl/bridgectl/internal/httpauth"
	"github.com/bridgectl/bridgectl/runtime"
)

// The paths of the API.
const (
	ReadyPath      = "/api/v1/monitor/ready"
	DeepHealthPath = "/api/v1/monitor/deephealth"
	MetricsPath    = "/metrics"
)

// Ready is the answer at [ReadyPath].
type Ready struct {
	Ready bool          `json:"ready"`
	Level runtime.Level `json:"level"`
}

// Handler returns the API. With an empty token, routes cannot be controlled.
func Handler(rt *runtime.Runtime, token string) http.Handler {
	a := api{rt, strings.TrimSpace(token)} // no header can carry the newline that ends a secret's file
	mux := http.NewServeMux()
	mux.HandleFunc("GET "+ReadyPath, a.ready)
	mux.HandleFunc("GET "+DeepHealthPath, func(w http.ResponseWriter, r *http.Request) {
		answer(w, http.StatusOK, rt.DeepHealth(r.Context()))
	})
	mux.Handle("GET "+MetricsPath, metrics(rt))
	mux.HandleFunc("POST /api/v1/routes/{id}/{action}", a.control)
	mux.Handle("POST "+runtime.ForwardPath, rt.Forwarded())
	return mux
}

type api struct {
	rt    *runtime.Runtime
	token string
}

// ready answers at once or, with wait=true, when the level is reached.
func (a api) ready(w http.ResponseWriter, r *http.Request) {
	want, query := runtime.Full, r.URL.Query()
	if query.Has("level") {
		if err := want.UnmarshalText([]byte(query.Get("level"))); err != nil {
			http.Error(w, err.Error(), http.StatusBadRequest)
			return
		}
	}
	wait, err := strconv.ParseBool(cmp.Or(query.Get("wait"), "false"))
	if err != nil {
		http.Error(w, "wait is true or false", http.StatusBadRequest)
		return
	}
	if wait {
		_ = a.rt.WaitLevel(r.Context(), want) // the answer is the level either way
	}
	if level := a.rt.ReadinessLevel(r.Context()); level >= want {
		answer(w, http.StatusOK, Ready{true, level})
	} else {
		answer(w, http.StatusServiceUnavailable, Ready{false, level})
	}
}

func (a api) control(w http.ResponseWriter, r *http.Request) {
	if a.token == "" {
		http.Error(w, "routes can be controlled only if a token is configured", http.StatusForbidden)
		return
	}
	if !httpauth.Authorized(w, r, "Bearer "+a.token) {
		return
	}
	route, err := a.rt.Route(r.PathValue("id"))
	if err != nil {
		http.Error(w, err.Error(), http.StatusNotFound)
		return
	}
	switch r.PathValue("action") {
	case "start":
		err = route.Start(r.Context())
	case "stop":
		err = route.Stop(context.WithoutCancel(r.Context())) // a caller who leaves cuts no drain short
	case "suspend":
		err = route.Suspend()
	case "resume":
		err = route.Resume()
	default:
		http.Error(w, "the actions are start, stop, suspend and resume", http.StatusNotFound)
		return
	}
	switch {
	case errors.Is(err, runtime.ErrNotRunning):
		http.Error(w, err.Error(), http.StatusConflict)
	case err != nil:
		http.Error(w, err.Error(), http.StatusInternalServerError)
	default:
		answer(w, http.StatusOK, route.Health(r.Context()))
	}
}

func answer(w http.ResponseWriter, status int, body any) {
	w.Header().Set("Content-Type", "application/json")
	w.Header().Set("Cache-Control", "no-store")
	w.WriteHeader(status)
	_ = json.NewEncoder(w).Encode(body) // it fails only if the caller has left
}
