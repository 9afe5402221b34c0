package sqs

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/url"
	"os"
	"regexp"
	"strings"
	"sync"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/config"
	"github.com/aws/aws-sdk-go-v2/service/sqs"
	"github.com/aws/aws-sdk-go-v2/service/sqs/types"

	"github.com/bridgectl/bridgectl/internal/urltext"
	"github.com/bridgectl/bridgectl/transport"
	"github.com/bridgectl/bridgectl/transport/internal/params"
	"github.com/bridgectl/bridgectl/transport/internal/session"
)

// The limits of a call.
const (
	maxEntries = 10
	maxBytes   = 1 << 20
)

// A place is what a receiver's and a sender's URL have in common.
type place struct {
	name, account             string
	region, endpoint, profile string
}

// Its counts make it slow to compile, so only those who use it pay for that.
var queueName = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^([\w-]{1,80}|[\w-]{1,75}\.fifo)$`) })

func newPlace(u *url.URL, p *params.Reader) place {
	if !queueName().MatchString(u.Host) || strings.Trim(u.Path, "/") != "" || u.User != nil {
		p.Fail(errors.New("want sqs://QUEUE, with the queue's name alone; the region and the credentials come from the environment"))
	}
	at := place{name: u.Host, account: p.String("account"), region: p.String("region"), endpoint: p.String("endpoint"), profile: p.String("profile")}
	if at.endpoint != "" && !isWebURL(at.endpoint) {
		p.Fail(errors.New("the URL parameter endpoint must be a URL such as https://host:port"))
	}
	return at
}

func isWebURL(text string) bool {
	u, err := url.Parse(text)
	return err == nil && u.Host != "" && (u.Scheme == "http" || u.Scheme == "https")
}

// config describes an end at the place, with the parameter timeout.
func (p place) config(given *params.Reader, opts transport.Options) session.Config {
	caps := transport.Capabilities{Address: p.address()}
	return session.Config{Capabilities: caps, Options: opts, Peer: p.name, Timeout: given.Duration("timeout", 30*time.Second)}
}

// newClient reads the environment, and connects to nothing.
func (p place) newClient(ctx context.Context) (*sqs.Client, error) {
	cfg, err := config.LoadDefaultConfig(ctx, config.WithRegion(p.region), config.WithSharedConfigProfile(p.profile))
	if err != nil {
		return nil, err
	}
	if cfg.Region == "" {
		return nil, errors.New("there is no AWS region; set AWS_REGION, or add ?region=")
	}
	return sqs.NewFromConfig(cfg, func(o *sqs.Options) {
		o.Retryer = aws.NopRetryer{} // to try again is the caller's business, on its Clock
		if p.endpoint != "" {
			o.BaseEndpoint = &p.endpoint
		}
	}), nil
}

// find returns the queue's URL.
func (p place) find(ctx context.Context, client *sqs.Client) (string, error) {
	in := &sqs.GetQueueUrlInput{QueueName: &p.name}
	if p.account != "" {
		in.QueueOwnerAWSAccountId = &p.account
	}
	out, err := client.GetQueueUrl(ctx, in)
	if err != nil {
		return "", err
	}
	return aws.ToString(out.QueueUrl), nil
}

// entryError words the failure of one entry of a call that succeeded.
func entryError(e types.BatchResultErrorEntry) error {
	return fmt.Errorf("SQS refused the message: %s: %s", aws.ToString(e.Code), aws.ToString(e.Message))
}

// address counts the region and the endpoint also where the environment sets them,
// and the URL's profile where that may decide the account or the region.
func (p place) address() transport.Address {
	region := cmp.Or(p.region, os.Getenv("AWS_REGION"), os.Getenv("AWS_DEFAULT_REGION"))
	endpoint := cmp.Or(p.endpoint, os.Getenv("AWS_ENDPOINT_URL_SQS"), os.Getenv("AWS_ENDPOINT_URL"))
	if p.account != "" && region != "" {
		p.profile = ""
	}
	identity := fmt.Sprintf("sqs://%s %q %q %q %q", p.name, region, p.account, strings.TrimSuffix(urltext.Redact(endpoint), "/"), p.profile)
	return transport.Address{Identity: identity, Display: "sqs://" + p.name, Server: identity}
}
