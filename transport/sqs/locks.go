package sqs

import (
	"context"
	"errors"
	"strconv"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/sqs"
	"github.com/aws/aws-sdk-go-v2/service/sqs/types"
)

func (q *source) Renew(ctx context.Context, held []*types.Message) error {
	return q.hide(ctx, held, q.visibility)
}

func (q *source) Release(ctx context.Context, held []*types.Message) error {
	return q.hide(ctx, held, 0)
}

func (q *source) hide(ctx context.Context, held []*types.Message, d time.Duration) error {
	in := &sqs.ChangeMessageVisibilityBatchInput{QueueUrl: &q.url}
	for i, m := range held {
		in.Entries = append(in.Entries, types.ChangeMessageVisibilityBatchRequestEntry{
			Id: aws.String(strconv.Itoa(i)), ReceiptHandle: m.ReceiptHandle, VisibilityTimeout: int32(d.Seconds()),
		})
	}
	out, err := q.client.ChangeMessageVisibilityBatch(ctx, in)
	if err == nil {
		_, err = worthRetrying(held, out.Failed)
	}
	return err
}

func (q *source) Delete(ctx context.Context, done []*types.Message) ([]*types.Message, error) {
	in := &sqs.DeleteMessageBatchInput{QueueUrl: &q.url}
	for i, m := range done {
		in.Entries = append(in.Entries, types.DeleteMessageBatchRequestEntry{Id: aws.String(strconv.Itoa(i)), ReceiptHandle: m.ReceiptHandle})
	}
	out, err := q.client.DeleteMessageBatch(ctx, in)
	if _, gone := errors.AsType[*types.QueueDoesNotExist](err); gone {
		return nil, err
	} else if err != nil {
		return done, err
	}
	again, err := worthRetrying(done, out.Failed)
	if expired := len(out.Failed) - len(again); expired > 0 {
		q.log.Warn("SQS refused to delete messages whose visibility had run out, so they will come again", "messages", expired)
	}
	return again, err
}

// worthRetrying leaves out the entries that are our fault: their handles have
// expired, and the messages will come again with new ones.
func worthRetrying(messages []*types.Message, failed []types.BatchResultErrorEntry) (again []*types.Message, err error) {
	for _, f := range failed {
		if i, ok := indexOf(f.Id, len(messages)); ok && !f.SenderFault {
			again, err = append(again, messages[i]), entryError(f)
		}
	}
	return again, err
}

// indexOf reads the ID of one of n entries.
func indexOf(id *string, n int) (int, bool) {
	i, err := strconv.Atoi(aws.ToString(id))
	return i, err == nil && 0 <= i && i < n
}
