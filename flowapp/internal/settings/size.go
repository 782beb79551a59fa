package settings

import (
	"fmt"
	"math"
	"strconv"
	"strings"
	"unicode"
)

// Size is a number of bytes. KiB, MiB, GiB and TiB, or their first letters, are
// powers of 1024; kB, MB, GB and TB are powers of 1000. Case does not matter.
type Size int64

// UnmarshalText reads a size such as 8MiB, 1.5GB or 4096.
func (s *Size) UnmarshalText(text []byte) error {
	units := map[string]float64{
		"": 1, "b": 1,
		"k": 1 << 10, "m": 1 << 20, "g": 1 << 30, "t": 1 << 40,
		"kib": 1 << 10, "mib": 1 << 20, "gib": 1 << 30, "tib": 1 << 40,
		"kb": 1e3, "mb": 1e6, "gb": 1e9, "tb": 1e12,
	}
	whole := strings.TrimSpace(string(text))
	digits := strings.TrimRightFunc(whole, unicode.IsLetter)
	unit, known := units[strings.ToLower(whole[len(digits):])]
	number, err := strconv.ParseFloat(strings.TrimSpace(digits), 64)
	if err != nil || !known || number < 0 {
		return fmt.Errorf("%q is not a size such as 500kB, 8MiB or 1GiB", text)
	}
	if number*unit >= math.MaxInt64 {
		return fmt.Errorf("%q is too large a size", text)
	}
	if 0 < number && number*unit < 0.5 {
		return fmt.Errorf("%q is less than a byte", text) // and zero may mean no limit
	}
	*s = Size(math.Round(number * unit))
	return nil
}

// String rounds to a tenth of the largest binary unit that fits.
func (s Size) String() string {
	amount, unit := float64(s), "B"
	for _, larger := range []string{"KiB", "MiB", "GiB", "TiB"} {
		if amount < 1024 {
			break
		}
		amount, unit = amount/1024, larger
	}
	return strings.TrimSuffix(fmt.Sprintf("%.1f", amount), ".0") + unit
}

// exact is like String, but does not round.
func (s Size) exact() string {
	var read Size
	if text := s.String(); read.UnmarshalText([]byte(text)) == nil && read == s {
		return text
	}
	return fmt.Sprintf("%dB", int64(s))
}
