package results

import (
	"crypto/sha256"
	"time"

	"github.com/urlflow/urlflow/core"
)

// Earlier is the body that an earlier run has for a URL.
type Earlier struct {
	// Version has the URL that answered, normalised, and its validators, if it gave any.
	Version     core.Version
	ContentType string
	Size        int64
	SHA256      [sha256.Size]byte
	// CapturedURL and CapturedAt name the capture that holds the body, which is older than
	// that run if it too found no change. They are zero if that is not known.
	CapturedURL string
	CapturedAt  time.Time
}
