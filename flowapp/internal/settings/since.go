package settings

import (
	"errors"
	"fmt"
	"os"

	"github.com/urlflow/urlflow/adapters/results"
)

// CheckSince fails if Since is set, and is no output folder or is Out itself.
func (s Settings) CheckSince() error {
	if s.Since == "" {
		return nil
	}
	earlier, earlierErr := os.Stat(s.Since)
	out, outErr := os.Stat(s.Out)
	if errors.Join(earlierErr, outErr) == nil && os.SameFile(earlier, out) {
		return fmt.Errorf("--since %q: must not be the --out folder, since the earlier one is only read", s.Since)
	}
	folder, err := results.Open(s.Since)
	if err != nil {
		return fmt.Errorf("--since: %w", err)
	}
	return folder.Close()
}
