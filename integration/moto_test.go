//go:build integration

package integration

import (
	"crypto/rand"
	"net/url"
	"os"
	"os/exec"
	"regexp"
	"strings"
	"testing"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/config"
	"github.com/aws/aws-sdk-go-v2/service/sqs"
)

// A moto is an emulator of SQS on a free loopback port, until the test ends.
type moto struct{ *sqs.Client }

var motoAddress = regexp.MustCompile(`Running on (http://127\.0\.0\.1:\d+)`)

// startMoto starts a server, and leaves the SDK nothing else to talk to, here and in
// child processes. As it sets the environment, only the test's subtests can be parallel.
func startMoto(t *testing.T) moto {
	t.Helper()
	for _, variable := range os.Environ() {
		if name, _, _ := strings.Cut(variable, "="); strings.HasPrefix(name, "AWS_") {
			t.Setenv(name, "")
		}
	}
	for name, value := range map[string]string{
		"AWS_REGION": "us-east-1", "AWS_ACCESS_KEY_ID": "dummy", "AWS_SECRET_ACCESS_KEY": "dummy",
		"AWS_CONFIG_FILE": os.DevNull, "AWS_SHARED_CREDENTIALS_FILE": os.DevNull, "AWS_EC2_METADATA_DISABLED": "true",
	} {
		t.Setenv(name, value)
	}

	cmd, log := exec.CommandContext(t.Context(), need(t, "moto_server"), "-H", "127.0.0.1", "-p", "0"), new(brokerLog)
	cmd.Dir, cmd.Stderr = t.TempDir(), log
	if err := cmd.Start(); err != nil {
		t.Fatal(err)
	}
	go func() {
		_ = cmd.Wait() // the log says why it ended
		log.end()
	}()
	t.Cleanup(func() { <-log.ended.Done() })
	log.await(t, "Press CTRL+C")
	t.Setenv("AWS_ENDPOINT_URL", motoAddress.FindStringSubmatch(log.String())[1])
	cfg, err := config.LoadDefaultConfig(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	return moto{sqs.NewFromConfig(cfg)}
}

// A motoQueue has a name for bridgectl, and a URL for the SDK.
type motoQueue struct {
	name   string
	awsURL *string
}

// queue makes a new queue, which is FIFO if its name's suffix is ".fifo".
func (m moto) queue(t *testing.T, suffix string) motoQueue {
	t.Helper()
	in := &sqs.CreateQueueInput{QueueName: aws.String(rand.Text() + suffix)}
	if suffix == ".fifo" {
		in.Attributes = map[string]string{"FifoQueue": "true"}
	}
	out, err := m.CreateQueue(t.Context(), in)
	if err != nil {
		t.Fatal(err)
	}
	return motoQueue{*in.QueueName, out.QueueUrl}
}

func (q motoQueue) url(params string) *url.URL {
	return &url.URL{Scheme: "sqs", Host: q.name, RawQuery: params}
}
