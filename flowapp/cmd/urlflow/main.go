// Browsers take certificates with a negative serial number. Only a main package can.
//go:debug x509negativeserial=1

// Urlflow is a polite, crash-safe bulk URL downloader.
package main

import (
	"os"

	"github.com/urlflow/urlflow/flowapp"

	// One package of each module, so that "go install" finds them all: see go.mod.
	_ "github.com/urlflow/urlflow/adapters/describe"
	_ "github.com/urlflow/urlflow/core"
	_ "github.com/urlflow/urlflow/httpfetch"
	_ "github.com/urlflow/urlflow/internal/durable"
)

func main() { os.Exit(flowapp.Main()) }
