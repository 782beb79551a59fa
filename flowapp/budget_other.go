//go:build !unix

package flowapp

// descriptorLimit is about the number of ports that Windows has for connections.
func descriptorLimit() int { return 16384 }
