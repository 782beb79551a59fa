// Package httpfetch downloads URLs politely over HTTP/1.1 and HTTP/2.
//
// A [Fetcher] streams each body into a sink, follows redirects, retries what
// may pass, and refuses addresses that are not public. Every request that it
// sends, retries and redirect hops included, waits for its turn at a [Pacer],
// which any number of fetchers may share.
package httpfetch
