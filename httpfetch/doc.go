// Package httpfetch downloads URLs over HTTP, politely. Its [Fetcher] is urlflow's
// own back end, and can be used alone.
//
// Every request waits for a [Pacer], which fetchers may share. A fetcher obeys
// robots.txt and Retry-After, retries transient failures, follows redirects,
// decodes bodies as it streams them, and refuses addresses that are not public.
// A failed download is a result with an outcome; an error means that the context
// ended, or that this machine is at fault.
//
// A fetcher waits out retries and short delays itself. If a request has a
// [core.Queue], it answers with a deferral instead, and waits for a host that is down.
//
// It accepts the heads, cookies and TLS set-ups that browsers do. For certificates
// with a negative serial number, the main package needs the debug setting
// x509negativeserial=1.
//
// Other back ends can share its pace through [Pacer.Acquire], and its reading of
// URLs and bodies through [Host], [Normalize] and [Decode].
package httpfetch
