package cluster

import (
	"bytes"
	"context"
	"crypto/aes"
	"crypto/cipher"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/bridgectl/bridgectl/internal/httpauth"
	"github.com/bridgectl/bridgectl/internal/upload"
	"github.com/bridgectl/bridgectl/runtime/store"
	"github.com/bridgectl/bridgectl/transport"
)

// A standby and an owner share a secret, which the owner has put in its lease. A
// token derived from it authorizes a request, and a key derived from it seals the
// message, so what came in over TLS does not travel on in the clear.

// ForwardPath is where an instance takes forwarded messages, with the route as the parameter route.
const ForwardPath = "/api/v1/forward"

func authorization(secret string) string {
	return fmt.Sprintf("Bearer %x", sha256.Sum256([]byte("token "+secret)))
}

func sealer(secret string) cipher.AEAD {
	key := sha256.Sum256([]byte("key " + secret))
	block, _ := aes.NewCipher(key[:])              // it fails only on a key of another size,
	aead, _ := cipher.NewGCMWithRandomNonce(block) // and this on another cipher
	return aead
}

// connectTimeout ends an attempt on an owner that keeps its lease and cannot be reached.
const connectTimeout = 5 * time.Second

// NewClient returns a client for forwarding, which keeps so many connections to an owner and uses no proxy.
func NewClient(connections int) *http.Transport {
	return &http.Transport{
		DialContext:         (&net.Dialer{Timeout: connectTimeout}).DialContext,
		TLSHandshakeTimeout: connectTimeout,
		MaxIdleConnsPerHost: connections,
		IdleConnTimeout:     time.Minute,
	}
}

// maxAnswer is how much of an owner's refusal is passed on.
const maxAnswer = 4 << 10

// Forward gives a message to the owner of a route. Its error is permanent if the route refused the message.
func Forward(ctx context.Context, client http.RoundTripper, owner store.Holder, route string, e transport.Envelope) error {
	if owner.Address == "" {
		return errors.New("the route's owner has no address to forward to")
	}
	sealed := sealer(owner.Secret).Seal(nil, nil, store.Encode(e), []byte(route))
	req, err := http.NewRequestWithContext(ctx, http.MethodPost, strings.TrimSuffix(owner.Address, "/")+ForwardPath+"?route="+url.QueryEscape(route), bytes.NewReader(sealed))
	if err != nil {
		return err
	}
	req.Header.Set("Authorization", authorization(owner.Secret))
	resp, err := client.RoundTrip(req)
	if err != nil {
		return fmt.Errorf("cannot reach the route's owner: %w", err)
	}
	defer resp.Body.Close()
	answer, _ := io.ReadAll(io.LimitReader(resp.Body, maxAnswer)) // the status has decided
	answer = bytes.TrimSpace(answer)
	switch resp.StatusCode {
	case http.StatusNoContent:
		return nil
	case http.StatusUnprocessableEntity:
		return transport.Permanent(errors.New(string(answer)))
	}
	return fmt.Errorf("the route's owner answered %d: %s", resp.StatusCode, answer)
}

// Serve is [transport.Intake.Serve] for one of several routes. It must not forward again.
type Serve func(ctx context.Context, route string, read func() (transport.Envelope, error)) error

// limits are above what any source takes.
var limits = upload.Limits{Size: 1<<30 + 1<<20, Timeout: time.Minute}

// Handler takes the messages that standbys forward to the holder of a secret.
func Handler(secret string, serve Serve) http.Handler {
	want, aead := authorization(secret), sealer(secret)
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if !httpauth.Authorized(w, r, want) {
			return
		}
		route := r.URL.Query().Get("route")
		err := limits.Serve(w, r, func(ctx context.Context, read func() ([]byte, error)) error {
			return serve(ctx, route, func() (transport.Envelope, error) {
				data, err := read()
				if err == nil {
					data, err = aead.Open(data[:0], nil, data, []byte(route))
				}
				if err != nil {
					return transport.Envelope{}, err
				}
				return store.Decode(data)
			})
		})
		switch {
		case err == nil:
			w.WriteHeader(http.StatusNoContent)
		case transport.IsPermanent(err):
			http.Error(w, err.Error(), http.StatusUnprocessableEntity)
		default:
			http.Error(w, err.Error(), http.StatusServiceUnavailable)
		}
	})
}
