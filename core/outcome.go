package core

// Outcome says how a URL ended. The values are stable: users script against them.
type Outcome string

const (
	// OK is a 2xx answer with a complete body.
	OK Outcome = "ok"
	// NotModified means that the body is the one that an earlier run got.
	NotModified Outcome = "not_modified"
	// HTTPError is a final answer with any other status.
	HTTPError Outcome = "http_error"
	// RobotsDenied means that robots.txt forbids the URL or a redirect's target, or
	// that the answer has a robots tag which the user obeys.
	RobotsDenied Outcome = "robots_denied"
	// RobotsUnreachable means that robots.txt kept failing, so no page was requested.
	RobotsUnreachable Outcome = "robots_unreachable"
	// BlockedAddress means that the host's address is not public and was not allowed.
	BlockedAddress Outcome = "blocked_address"
	// InvalidURL means that the input is no http or https URL.
	InvalidURL Outcome = "invalid_url"
	// TooLarge means that the body is over the size cap.
	TooLarge Outcome = "too_large"
	// Truncated means that the body ended early.
	Truncated Outcome = "truncated"
	// Timeout means that connecting, a silence or the whole attempt took too long.
	Timeout Outcome = "timeout"
	// DNSError means that the host's name did not resolve.
	DNSError Outcome = "dns_error"
	// ConnectError means that the connection was refused or broke before an answer.
	ConnectError Outcome = "connect_error"
	// TLSError means that the handshake failed or the certificate is not trusted.
	TLSError Outcome = "tls_error"
	// TooManyRedirects means that a chain of redirects did not end.
	TooManyRedirects Outcome = "too_many_redirects"
	// BadResponse means that the answer could not be understood.
	BadResponse Outcome = "bad_response"
	// Throttled means that the host asked for a longer pause than is waited out.
	Throttled Outcome = "throttled"
	// HostDown means that the URL was not tried, because its host kept failing.
	HostDown Outcome = "host_down"
	// BacklogFull means that the host's state had no room for the URL.
	BacklogFull Outcome = "backlog_full"
	// Rejected means that the body is not of a type that was asked for.
	Rejected Outcome = "rejected"
	// ChecksumMismatch means that the body does not have the checksum that its row gives.
	ChecksumMismatch Outcome = "checksum_mismatch"
)

// Success reports whether the URL answered with its resource, new or not.
func (o Outcome) Success() bool { return o == OK || o == NotModified }

// Outcomes lists every outcome, [OK] first.
func Outcomes() []Outcome {
	return []Outcome{
		OK, HTTPError, RobotsDenied, RobotsUnreachable, BlockedAddress, InvalidURL,
		TooLarge, Truncated, Timeout, DNSError, ConnectError, TLSError,
		TooManyRedirects, BadResponse, Throttled, HostDown, BacklogFull, Rejected, ChecksumMismatch,
		NotModified,
	}
}
