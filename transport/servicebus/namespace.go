package servicebus

import (
	"cmp"
	"crypto/tls"
	"errors"
	"fmt"
	"net/url"
	"os"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/Azure/azure-sdk-for-go/sdk/messaging/azservicebus"

	"github.com/bridgectl/bridgectl/internal/netaddr"
	"github.com/bridgectl/bridgectl/transport"
	"github.com/bridgectl/bridgectl/transport/internal/params"
	"github.com/bridgectl/bridgectl/transport/internal/session"
)

// ConnectionStringVariable names the variable that holds the credentials for a URL that has none.
const ConnectionStringVariable = "SERVICEBUS_CONNECTION_STRING"

// A namespace is what a receiver's and a sender's URL have in common.
type namespace struct {
	host             string
	entity           string // the path of a queue, a topic or a subscription
	connectionString string // or "" for Azure's default chain of credentials
	emulator         bool
	receives         bool
	tls              *tls.Config
	timeout          time.Duration
}

var (
	// Neither can hold the @ that follows a key with a slash in it.
	entityPath = regexp.MustCompile(`^[\w.~$-]+(/[\w.~$-]+)*$`)
	hostName   = regexp.MustCompile(`^[\w.:\[\]-]*$`)

	subscriptionPart = regexp.MustCompile(`/(?i:subscriptions)/`)
)

const subscriptions = "/Subscriptions/"

func newNamespace(u *url.URL, p *params.Reader) namespace {
	n := namespace{
		host:     u.Host,
		entity:   subscriptionPart.ReplaceAllString(strings.Trim(u.Path, "/"), subscriptions),
		emulator: p.Bool("emulator", false),
		tls:      p.ClientTLS(),
		timeout:  p.Duration("timeout", time.Minute),
	}
	if n.host != "" && !strings.ContainsAny(n.host, ".:") && n.host != "localhost" {
		n.host += ".servicebus.windows.net"
	}
	var err error
	switch {
	case !entityPath.MatchString(n.entity) || !hostName.MatchString(n.host) || u.Fragment != "":
		err = errors.New("want servicebus://NAMESPACE/QUEUE, /TOPIC or /TOPIC/subscriptions/NAME; in a key, write / as %2F")
	case u.User != nil:
		err = n.useKey(u.User)
	default:
		err = n.useEnvironment()
	}
	if err != nil {
		p.Fail(err)
	}
	if n.emulator && (n.tls.RootCAs != nil || n.tls.Certificates != nil) {
		p.Fail(errors.New("an emulator has no TLS, so it takes no ca, cert or key"))
	}
	if n.emulator {
		n.tls = nil
	}
	return n
}

func (n *namespace) useKey(user *url.Userinfo) error {
	key, _ := user.Password()
	if n.host == "" || user.Username() == "" || key == "" || strings.Contains(user.Username()+key, ";") {
		return errors.New("want the name and the value of a shared access key, as in servicebus://NAME:KEY@NAMESPACE/QUEUE")
	}
	n.connectionString = fmt.Sprintf("Endpoint=sb://%s/;SharedAccessKeyName=%s;SharedAccessKey=%s;UseDevelopmentEmulator=%t", n.host, user.Username(), key, n.emulator)
	return nil
}

// useEnvironment takes the connection string, unless it is another namespace's.
func (n *namespace) useEnvironment() error {
	text := strings.TrimSpace(os.Getenv(ConnectionStringVariable))
	// The SDK's error may quote the string.
	if _, err := azservicebus.NewClientFromConnectionString(text, nil); text != "" && err != nil {
		return errors.New(ConnectionStringVariable + " is not of the form Endpoint=sb://HOST/;SharedAccessKeyName=NAME;SharedAccessKey=KEY")
	}
	endpoint, err := url.Parse(field(text, "Endpoint"))
	applies := text != "" && err == nil && strings.EqualFold(cmp.Or(n.host, endpoint.Host), endpoint.Host)
	emulator, _ := strconv.ParseBool(field(text, "UseDevelopmentEmulator")) // false if it is absent
	switch {
	case n.emulator && (!applies || !emulator):
		return errors.New("an emulator needs a key's name and value in the URL")
	case applies:
		n.host, n.connectionString, n.emulator = endpoint.Host, text, emulator
	case n.host == "":
		return errors.New("the URL has no namespace, and " + ConnectionStringVariable + " is not set")
	}
	return nil
}

// field reads a connection string as the SDK does.
func field(connectionString, name string) (value string) {
	for part := range strings.SplitSeq(connectionString, ";") {
		if key, text, _ := strings.Cut(part, "="); strings.EqualFold(key, name) {
			value = text
		}
	}
	return value
}

func (n namespace) hostPort() string {
	port := "5671"
	if n.emulator {
		port = "5672"
	}
	return netaddr.HostPort(&url.URL{Host: n.host}, port)
}

// config does not let a topic feed its subscriptions, whose rules may keep a message out.
func (n namespace) config(opts transport.Options) session.Config {
	identity := "servicebus://" + netaddr.Canonical(n.hostPort()) + "/" + strings.ToLower(n.entity)
	address := transport.Address{Identity: identity, Display: "servicebus://" + n.host + "/" + n.entity, Server: identity}
	return session.Config{Capabilities: transport.Capabilities{Address: address}, Options: opts, Peer: n.host, Timeout: n.timeout}
}
