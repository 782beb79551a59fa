//go:build pin

package pebblestate

// Pebble's dependencies ask for an old genproto, which has packages that gRPC now
// takes from another module, so those imports would be ambiguous. This import is
// never built; it keeps a newer genproto in go.mod through "go mod tidy".
import _ "google.golang.org/genproto/protobuf/field_mask"
