// Package http is the transport for http:// and https://. As a source it
// listens, and as a target it POSTs. docs/transports.md describes its URLs.
//
// # Wire format
//
// The body is the payload, and is never zipped or unzipped on the way. [IDHeader]
// and [SubjectHeader] are percent-encoded. A source joins repeated headers with
// ", ", and space at either end of a value is lost. Neither side passes on the
// headers of one hop, such as Host, Connection, Content-Length and Accept-Encoding.
//
// A source puts the request's query in [QueryHeader], after that of any earlier
// hop. A target sends that as a header.
//
// A source drops credentials from the headers and the query. Their names end in:
//
//   - authorization, auth, cookie, secret, password, passwd, credential,
//     credentials, jwt or jwt-assertion;
//   - token, unless page, next, continuation, sync or idempotency comes before it;
//   - key, after api, app, application, access, auth, secret, private,
//     subscription or functions.
//
// From a query it also drops key, sig and any name that ends in signature.
//
// # Limits of a source
//
// A request's headers may take 10 seconds and about 64 KiB. A client has
// read_timeout for the first 16 KiB of its body, and again for the rest once the
// route has room for it.
//
// A route holds about 16 MiB of requests. A body over 16 KiB waits for room, and
// then reserves its Content-Length, or max_body if it comes in chunks. It gets 503
// if it finds no room within a minute. A slow upload makes way for others, and
// smaller bodies never wait for one.
//
// Of the sources on a port, the one with the longest matching path gets a request.
// The port closes with its last source. Until then, the path of a stopped source
// answers 503, even if another source has a path above it.
//
// # Answers to a target
//
// A dead letter keeps the first 512 bytes of the answer's body, as one line and
// without the URL's secrets. The log and the monitor show only the status.
package http
