package settings

import (
	"fmt"
	"io"
	"os"
)

// ReadSmallFile reads a file that a setting names, unless it is too large to be one.
func ReadSmallFile(path string) ([]byte, error) {
	const limit = Size(16 << 20)
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	data, err := io.ReadAll(io.LimitReader(file, int64(limit)+1))
	if err == nil && Size(len(data)) > limit {
		err = fmt.Errorf("%s is over %s", path, limit)
	}
	return data, err
}
