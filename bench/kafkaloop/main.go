// Kafkaloop copies the topic "in" of a broker to "out", at least once, with nothing
// but franz-go. It produces each record at once, and commits what is confirmed.
package main

import (
	"context"
	"log"
	"os"

	"github.com/twmb/franz-go/pkg/kgo"
)

func main() {
	ctx := context.Background()
	from, err := kgo.NewClient(kgo.SeedBrokers(os.Args[1]), kgo.ConsumeTopics("in"), kgo.ConsumerGroup("loop"),
		kgo.FetchIsolationLevel(kgo.ReadCommitted()), kgo.AutoCommitMarks())
	if err != nil {
		log.Fatal(err)
	}
	to, err := kgo.NewClient(kgo.SeedBrokers(os.Args[1]))
	if err != nil {
		log.Fatal(err)
	}
	log.Println("ready")
	for {
		fetches := from.PollFetches(ctx)
		if err := fetches.Err(); err != nil {
			log.Fatal(err)
		}
		fetches.EachPartition(func(p kgo.FetchTopicPartition) {
			// Both topics have the same partitions, so confirmations come in the order of reading.
			for i, r := range p.Records {
				to.Produce(ctx, &kgo.Record{Topic: "out", Key: r.Key, Value: r.Value, Headers: r.Headers, Timestamp: r.Timestamp}, func(_ *kgo.Record, err error) {
					if err != nil {
						log.Fatal(err)
					}
					if i == len(p.Records)-1 {
						from.MarkCommitRecords(r)
					}
				})
			}
		})
	}
}
