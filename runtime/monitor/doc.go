// Package monitor serves a runtime's readiness, health and metrics over HTTP, and
// lets those who have a token stop and start its routes.
//
// # Requests
//
// GET /api/v1/monitor/ready?level=L answers {"ready":true,"level":"full"}, with 200 at
// or above L and 503 below it. L is full by default; down or an unknown level gets 400.
// With &wait=true, the answer waits until L is reached.
//
// POST /api/v1/routes/ID/ACTION takes stop, start, suspend or resume, and answers 200
// with the route's health; stop answers after the drain. It answers 401 for a wrong
// token, 403 if no token is configured, 404 for an unknown route or action, 409 if the
// route or the runtime must be running and is not, and 500 if the action fails.
//
// POST /api/v1/forward is where a standby passes an HTTP message to a route's owner.
// Each process makes a random secret and puts it in its leases, so whoever can read
// the store can forward. The message is sealed with AES-GCM; the route's ID and the
// answer travel in the clear. A standby makes three attempts, so a lost answer can
// duplicate the message. An instance that is not the owner refuses it.
//
// # Deep health
//
// GET /api/v1/monitor/deephealth answers with a [runtime.DeepHealth]. Keys in
// parentheses are left out when they have no value.
//
//	level
//	sessions[]    route, (target), connected, subscribed, active_topics,
//	              (error), (session_expiry_seconds)
//	routes[]      id, state, (role), ready, in_flight, received, acknowledged,
//	              stopped, failed, dead_lettered, retries, (echoes),
//	              (source_gaps), (forwarded)
//	targets[]     route, target, state, (since), (error), (stuck_on: id, subject)
//	(outboxes[])  route, target, depth, oldest_seconds, orphaned
//	(store_error)
//
// A session without a target is the source's. A route's state is running, suspended,
// stopping or stopped, and its role is owner or standby. A target's state is ok,
// failing or disconnected.
//
// # Metrics
//
// GET /metrics has the standard go_ and process_ metrics, and these with the prefix
// bridgectl_. Each has a HELP line.
//
//   - Without labels: readiness_level.
//   - By route: route_ready, route_owner, messages_in_flight, messages_received_total,
//     messages_acknowledged_total, messages_stopped_total, messages_failed_total,
//     messages_forwarded_total, dead_letters_total, retries_total, echoes_total and
//     source_gaps_total.
//   - By route and target: session_connected (the target is empty for the source),
//     target_up, target_failing_since_seconds, outbox_depth, outbox_oldest_seconds and
//     outbox_orphaned.
//   - By route, target, state, error and message_id: target_failure_info.
package monitor
