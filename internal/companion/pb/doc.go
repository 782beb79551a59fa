// Package pb is the generated code of the companion protocol.
package pb
