package kafka_test

import (
	"strings"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/bridgectl/bridgectl/clock/clocktest"
	"github.com/bridgectl/bridgectl/internal/check"
	"github.com/bridgectl/bridgectl/transport/kafka"
	"github.com/bridgectl/bridgectl/transport/transporttest"
)

func TestPartitionsCommitApart(t *testing.T) {
	t.Parallel()
	r := newRig(t, 2)
	client := r.client()
	r.put(client, 0, "acked", "held", "behind")
	_, intake := r.receiver(r.url("in"), r.options())
	first := r.expect(intake, "acked", "held", "behind")
	first[2].Ack()
	first[0].Ack()
	r.put(client, 1, "other")
	r.expect(intake, "other")[0].Ack()
	r.awaitCommit(1, 1)
	check.Equal(t, "the offset before the held record", r.GroupInfo(group).Commits["in"][0].Offset, 1)
	first[1].Ack()
	r.awaitCommit(0, 3)
}

func TestOnlyCommittedRecordsAreRead(t *testing.T) {
	t.Parallel()
	r := newRig(t, 1)
	client := r.client(kgo.TransactionalID("writer"))
	for _, value := range []string{"aborted", "committed"} {
		check.NoError(t, client.BeginTransaction())
		r.put(client, 0, value)
		check.NoError(t, client.EndTransaction(r.ctx, value == "committed"))
	}
	receiver, intake := r.receiver(r.url("in"), r.options())
	r.expect(intake, "committed")[0].Ack()
	r.awaitCommit(0, 4) // past both markers
	check.Equal(t, "the gaps", receiver.Capabilities().Gaps(), 0)
}

func TestRemovedRecordsAreCounted(t *testing.T) {
	t.Parallel()
	r := newRig(t, 1)
	client := r.client()
	r.put(client, 0, "before the group", "first")
	check.NoError(t, r.DeleteRecords("in", 0, 1))
	receiver, intake := r.receiver(r.url("in"), r.options())
	r.expect(intake, "first")[0].Ack()
	check.Equal(t, "the gaps of a new group", receiver.Capabilities().Gaps(), 0)
	check.NoError(t, receiver.Close(r.ctx))

	r.put(client, 0, "gone", "gone", "gone", "kept")
	check.NoError(t, r.DeleteRecords("in", 0, 5))
	receiver, intake = r.receiver(r.url("in"), r.options())
	r.expect(intake, "kept")
	check.Equal(t, "the gaps after a stop", receiver.Capabilities().Gaps(), 1)
	if log := r.log.String(); !strings.Contains(log, "level=ERROR") || !strings.Contains(log, "offset=2 count=3") {
		t.Errorf("the log lacks the error and its count:\n%s", log)
	}
}

func TestRecordsRemovedWhileReading(t *testing.T) {
	t.Parallel()
	r := newRig(t, 1)
	client := r.client()
	r.put(client, 0, "first")
	receiver, intake := r.receiver(r.url("in"), r.options())
	r.expect(intake, "first")
	fault := r.Fault(kfake.Fault{Keys: []kmsg.Key{kmsg.Fetch}, Err: kerr.NotLeaderForPartition, Count: -1})
	check.NoError(t, fault.Wait(r.ctx, 1))
	r.put(client, 0, "gone", "gone", "kept")
	check.NoError(t, r.DeleteRecords("in", 0, 3))
	fault.Remove()
	r.expect(intake, "kept")
	check.Equal(t, "the gaps", receiver.Capabilities().Gaps(), 1)
	check.Equal(t, "the count is in the log", strings.Contains(r.log.String(), "offset=1 count=2"), true)
}

func TestRecorderJoinsNoGroup(t *testing.T) {
	t.Parallel()
	r := newRig(t, 3)
	client := r.client()
	r.put(client, 1, "old")
	opts := r.options()
	opts.Ephemeral = true
	_, intake := r.receiver(r.url("in"), opts)
	for partition := range int32(3) {
		r.put(client, partition, "new")
		r.expect(intake, "new")[0].Ack()
	}
	check.Equal(t, "the group", r.GroupInfo(group), nil)
}

func TestDeniedGroupIsNotReady(t *testing.T) {
	t.Parallel()
	r := newRig(t, 1)
	r.Fault(kfake.Fault{Keys: []kmsg.Key{kmsg.JoinGroup}, Err: kerr.GroupAuthorizationFailed, Count: -1})
	receiver := build(t, kafka.NewReceiver, r.url("in"), r.options())
	check.NoError(t, receiver.Open(r.ctx, new(transporttest.Intake)))
	defer receiver.Close(r.ctx)
	check.Error(t, whyDown(t, receiver), "the group bridgectl.orders: GROUP_AUTHORIZATION_FAILED")
	check.Equal(t, "the health", receiver.Health(r.ctx).Subscribed, false)
}

func TestTwoMembersShareThePartitions(t *testing.T) {
	t.Parallel()
	r := newRig(t, 2)
	client := r.client()
	first, one := r.receiver(r.url("in"), r.options())
	_, two := r.receiver(r.url("in"), r.options())
	_, err := r.WaitGroupInfo(r.ctx, group, func(g *kfake.GroupInfo) bool {
		return g != nil && len(g.Members) == 2 && len(g.Members[0].Assignment["in"]) == 1 && len(g.Members[1].Assignment["in"]) == 1
	})
	check.NoError(t, err)
	for partition := range int32(2) {
		r.put(client, partition, "acked", "held")
	}
	ones := r.expect(one, "acked", "held")
	r.expect(two, "acked", "held")
	ones[0].Ack()
	check.NoError(t, first.Close(r.ctx))
	ones[1].Ack() // too late

	again := r.expect(two, "held")[0]
	check.Equal(t, "the partition", again.Headers["kafka.partition"], ones[1].Headers["kafka.partition"])
}

func TestRecorderIsDownWithoutAPartitionsLeader(t *testing.T) {
	t.Parallel()
	r := newRig(t, 2)
	opts, fake := r.options(), clocktest.NewFake()
	opts.Ephemeral, opts.Clock = true, fake
	receiver, _ := r.receiver(r.url("in"), opts)
	r.Fault(kfake.Fault{Keys: []kmsg.Key{kmsg.Fetch, kmsg.ListOffsets}, Err: kerr.LeaderNotAvailable, Count: -1})
	check.NoError(t, fake.WaitForTimers(r.ctx, 1))
	fake.Advance(10 * time.Second)
	check.Error(t, whyDown(t, receiver), "LEADER_NOT_AVAILABLE")
}
