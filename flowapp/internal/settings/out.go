package settings

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/urlflow/urlflow/adapters/results"
)

// CheckOut fails unless path, the value of --out, is a folder or can become one.
func CheckOut(path string) error {
	if path == "" {
		return errors.New(`--out "": must name a folder`)
	}
	bare := strings.TrimSpace(path)
	// One slash is enough: a script that joins paths turns s3://bucket into s3:/bucket.
	if regexp.MustCompile(`^[A-Za-z][A-Za-z0-9+.-]*:/`).MatchString(bare) && filepath.VolumeName(bare) == "" {
		return fmt.Errorf("--out %q: must name a folder on this machine, and this is a URL", results.Redact(path))
	}
	if info, err := os.Stat(path); err == nil && !info.IsDir() {
		return fmt.Errorf("--out %q: must name a folder, and this is a file", path)
	}
	return nil
}
