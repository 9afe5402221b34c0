package cluster

import (
	"bytes"
	"context"
	"errors"
	"io"
	"net/http"
	"net/http/httptest"
	"reflect"
	"strings"
	"testing"

	"github.com/bridgectl/bridgectl/runtime/store"
	"github.com/bridgectl/bridgectl/transport"
)

var message = transport.Envelope{ID: "1", Subject: "a/b", Payload: []byte("confidential\x00"), Headers: map[string]string{"Odd name": "\xff\n"}}

func TestSend(t *testing.T) {
	const route = "a route/&?"
	for _, tt := range []struct {
		name      string
		onTheWay  func(*http.Request)
		outcome   error
		want      string
		permanent bool
	}{
		{name: "accepted"},
		{name: "refused", outcome: transport.Permanent(errors.New("too old")), want: "too old", permanent: true},
		{name: "busy", outcome: errors.New("suspended"), want: "503: suspended"},
		{name: "no token", onTheWay: func(r *http.Request) { r.Header.Del("Authorization") }, want: "401"},
		{name: "wrong token", onTheWay: func(r *http.Request) { r.Header.Set("Authorization", "Bearer secret") }, want: "401"},
		{name: "another route", onTheWay: func(r *http.Request) { r.URL.RawQuery = "route=other" }, want: "503"},
		{name: "cut short", onTheWay: func(r *http.Request) { r.Body = http.NoBody }, want: "503"},
	} {
		t.Run(tt.name, func(t *testing.T) {
			owner := Handler("secret", func(_ context.Context, gotRoute string, read func() (transport.Envelope, error)) error {
				got, err := read()
				if err == nil && (gotRoute != route || !reflect.DeepEqual(got, message)) {
					t.Errorf("route %q got %+v", gotRoute, got)
				}
				return errors.Join(err, tt.outcome)
			})
			err := sendTo(t, route, func(w http.ResponseWriter, r *http.Request) {
				if tt.onTheWay != nil {
					tt.onTheWay(r)
				}
				owner.ServeHTTP(w, r)
			})
			if (err == nil) != (tt.want == "") || err != nil && !strings.Contains(err.Error(), tt.want) || transport.IsPermanent(err) != tt.permanent {
				t.Errorf("error = %v, want %q, permanent: %t", err, tt.want, tt.permanent)
			}
		})
	}
}

func TestAStrangerReadsNothingAndAcknowledgesNothing(t *testing.T) {
	err := sendTo(t, "r", func(w http.ResponseWriter, r *http.Request) {
		if body, _ := io.ReadAll(r.Body); bytes.Contains(body, message.Payload) || strings.Contains(r.Header.Get("Authorization"), "secret") {
			t.Error("the message or the secret is in the clear")
		}
		w.WriteHeader(http.StatusOK)
	})
	if err == nil {
		t.Error("a plain 200 counted as the owner's acknowledgement")
	}
}

func sendTo(t *testing.T, route string, h http.HandlerFunc) error {
	server := httptest.NewServer(h)
	defer server.Close()
	return Forward(t.Context(), NewClient(1), store.Holder{Address: server.URL + "/", Secret: "secret"}, route, message)
}
