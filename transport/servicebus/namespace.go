// Package servicebus is the transport for servicebus://, on Azure's SDK.
package servicebus

import (
	"cmp"
	"crypto/tls"
	"errors"
	"fmt"
	"net/url"
	"os"
	"regexp"
	"strings"
	"time"

	"github.com/Azure/azure-sdk-for-go/sdk/azidentity"
	"github.com/Azure/azure-sdk-for-go/sdk/messaging/azservicebus"

	"github.com/bridgectl/bridgectl/transport/driver"
)

// ConnectionStringVariable names the variable that holds the credentials for a URL that has none.
const ConnectionStringVariable = "SERVICEBUS_CONNECTION_STRING"

// A namespace is what a receiver's and a sender's URL have in common.
type namespace struct {
	host                 string
	entity, subscription string // a queue, or a topic with or without a subscription
	connectionString     string // or "" for Azure's default chain of credentials
	tls                  *tls.Config
	timeout              time.Duration
}

var (
	subscriptionPath = regexp.MustCompile(`^(.+)/(?i:subscriptions)/([^/]+)$`)
	endpointHost     = regexp.MustCompile(`(?i)(?:^|;)\s*Endpoint=sb://([^/;]+)`)
)

func newNamespace(u *url.URL, p *driver.Params) namespace {
	n := namespace{host: u.Host, entity: strings.Trim(u.Path, "/"), tls: p.ClientTLS(), timeout: p.Duration("timeout", time.Minute)}
	if m := subscriptionPath.FindStringSubmatch(n.entity); m != nil {
		n.entity, n.subscription = m[1], m[2]
	}
	if n.host != "" && !strings.ContainsAny(n.host, ".:") && n.host != "localhost" {
		n.host += ".servicebus.windows.net"
	}
	emulator, fromEnvironment := p.Bool("emulator", false), strings.TrimSpace(os.Getenv(ConnectionStringVariable))
	switch m := endpointHost.FindStringSubmatch(fromEnvironment); {
	case n.entity == "":
		p.Fail(errors.New("want servicebus://NAMESPACE/QUEUE, /TOPIC or /TOPIC/subscriptions/NAME"))
	case u.User != nil && n.host != "":
		key, _ := u.User.Password()
		if key == "" || strings.Contains(u.User.Username()+key+n.host, ";") {
			p.Fail(errors.New("the URL's user and password must be the name and the value of a shared access key"))
		}
		n.connectionString = fmt.Sprintf("Endpoint=sb://%s/;SharedAccessKeyName=%s;SharedAccessKey=%s;UseDevelopmentEmulator=%t", n.host, u.User.Username(), key, emulator)
	case m != nil && (n.host == "" || strings.EqualFold(n.host, m[1])):
		n.host, n.connectionString = cmp.Or(n.host, m[1]), fromEnvironment
	case n.host == "":
		p.Fail(errors.New("the URL has no namespace, and " + ConnectionStringVariable + " names none"))
	case emulator:
		p.Fail(errors.New("an emulator needs a key's name and value in the URL"))
	}
	return n
}

// newClient connects to nothing yet. The SDK mends a broken link only between
// retries, and pauses are the link's business, so retries follow at once.
func (n namespace) newClient(retries int32) (*azservicebus.Client, error) {
	options := &azservicebus.ClientOptions{
		ApplicationID: "bridgectl", TLSConfig: n.tls.Clone(),
		RetryOptions: azservicebus.RetryOptions{MaxRetries: cmp.Or(retries, -1), RetryDelay: -1},
	}
	if n.connectionString != "" {
		client, err := azservicebus.NewClientFromConnectionString(n.connectionString, options)
		if err != nil {
			return nil, errors.New("the connection string is not valid") // the SDK's error may quote it
		}
		return client, nil
	}
	credential, err := azidentity.NewDefaultAzureCredential(nil)
	if err != nil {
		return nil, err
	}
	return azservicebus.NewClient(n.host, credential, options)
}
