// Package store defines what a runtime keeps across restarts, and what its instances
// share. Packages sqlite and postgres implement it. Another implementation should pass
// the suite in package storetest.
//
// # Tables
//
// Change them only through bridgectl. Times are Unix microseconds.
//
//   - bridgectl_letters has a row for each dead letter.
//   - bridgectl_queues has one for each target of a route, with the positions of its
//     last stored and last delivered messages.
//   - bridgectl_outbox has one for each message that waits for one target.
//   - bridgectl_keys has the fingerprint of the latest message with each ID.
//   - bridgectl_leases has each lease, with its holder, fencing token and expiry. Those
//     named "position …" and "heir …" record the names under which sources keep
//     backlogs, and under "replay …" the replays of a route's letters take turns.
//
// The schema's version is 1. SQLite has it in PRAGMA user_version, and PostgreSQL in the
// table bridgectl_schema. Opening an older store upgrades it in one transaction.
//
// A store is refused, and left as it was, if it is from a newer release, lacks a table
// or a column, or is another program's database. So is a SQLite file that is cut short
// or fails quick_check, and a write-ahead log whose database is empty or gone. Messages
// have no checksum. One that cannot be decoded becomes a dead letter with the target
// "(unreadable)", and its queue goes on.
//
// # Redeliveries
//
// A queue drops a message that equals the latest one stored with its ID, while it still
// holds that one. The subject, headers and payload must all be equal, as they were
// received. So "on", "off", "on" under one ID arrive as three, and "on", "on" may arrive
// as one. Only a producer's ID counts: not one that the source made up, nor one that
// equals the message's correlation data.
//
// # Limits
//
//   - There can be 65,535 queues, counting every pair of route and target ever used.
//   - A message must be under 1 GB, and is stored once for each target.
//   - A commit takes no further message once it has 1 MiB.
//   - A commit or a read may take 15 s or the lease's TTL, whichever is more. Over a slow
//     link it may take twice as long as the last one, up to 2 minutes.
//   - On PostgreSQL, the names of a route and its target must be UTF-8 with no NUL, and
//     together under about 2,600 bytes.
package store
