// Package steps holds the steps that a route file can name. Any [runtime.Step]
// function can stand beside them.
//
// # Numbers in expressions
//
// A number that is passed on, also through string or toJSON, keeps its spelling, such
// as 18446744073709551615 or 1.50. There is no fromJSON, since it rounds integers.
//
// Comparisons and "in" are exact: 9007199254740993 is not 9007199254740992.0, and 1.50
// is 1.5. So are +, -, * and % on integers, also beyond 64 bits.
//
// The operators / and **, and arithmetic with a decimal, use 64-bit floats. Functions
// such as sum, max, sort, round and int use signed 64-bit integers and floats, and sum
// wraps around on overflow. In both cases an integer outside the signed 64-bit range
// fails the message, unless float() converts it first. To write such an integer in an
// expression, add .0 to it: payload.id == 18446744073709551615.0.
//
// A number with more than 1,000 characters, or an exponent beyond ±999, can only be
// passed on.
//
// # Transforms
//
// If a transform changes the payload, it removes the headers content-encoding (unless
// that is utf-8), content-md5, content-digest, repr-digest, digest and
// x-amz-content-sha256. A gzipped message stays zipped until then.
//
// # Circuit breakers
//
// [CircuitBreaker] guards steps, and [Guard] gives one target a circuit of its own.
// There, a transient error counts as a failure and a permanent one does not. A suspect
// error, such as an HTTP 500, counts once for each message, so one bad message cannot
// open the circuit unless [Breaker.Failures] is 1. While the circuit is open, the
// target shows as failing, and the outbox treats it as down.
package steps
