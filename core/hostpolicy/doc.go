// Package hostpolicy holds the rules for dealing with a server: what its robots tags
// forbid, which failures may pass, how long to back off, when to slow down, and when
// to give up. Events and a time go in, and a verdict comes out. It reads no clock, and
// those of its types that change are not safe for concurrent use.
//
// The package is exported because urlflow's other modules share these rules. Unlike
// the rest of this module, it may change between releases.
package hostpolicy
