// Package routefile reads the route file that docs/routes.md describes, and makes its
// routes. [Load] returns them for [runtime.New], and a [Watcher] applies later changes
// to the runtime. [LoadOutline] reads only what is needed to look into the store.
//
// A file is UTF-8, or UTF-16 with a byte order mark. It may be 1 MiB long, and hold
// 100,000 values once its aliases are followed. A repeated key is a fault.
//
// It is "bridgectl run" that refuses a rename which would leave a backlog behind. A
// program can do the same with [File.Positions] and [Watcher.Check].
//
// # Derived IDs
//
// [FromURLs] derives an ID from the URLs: "route-" and 12 hexadecimal digits. Another
// 12 follow if a URL's host and path do not say where messages go, which is when:
//
//   - a target is a relative file: path, which counts with the working folder;
//   - a target is an SQS queue, which counts with its region and account;
//   - a parameter is named like a credential but may be none, such as country_code;
//   - the place is in a ${NAME}.
//
// The first release used the short form alone, so two routes could have one ID. A route
// with a long ID goes on with the backlog under its [FormerID], and "dlq replay" finds
// the letters under both. Of the routes that share a store and a short ID, only the
// first to start takes that backlog. Routes with a store each cannot tell, so unless
// their source is MQTT, give all but one of them an ID.
package routefile
