//go:build !unix

package transport

import "net"

func silenceOf(net.Conn) func() bool { return nil }
