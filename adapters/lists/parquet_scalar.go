package lists

import (
	"encoding/base64"
	"encoding/binary"
	"fmt"
	"math"
	"math/big"
	"strconv"
	"time"

	"github.com/parquet-go/parquet-go"
	"github.com/parquet-go/parquet-go/format"

	"github.com/urlflow/urlflow/adapters/internal/checksum"
	"github.com/urlflow/urlflow/adapters/internal/metajson"
)

const (
	secondsInDay = 24 * 60 * 60
	timeOfDay    = "15:04:05.999999999"
)

// appendScalar writes a value as the JSON that is nearest to its type, and loses nothing.
func appendScalar(json []byte, v parquet.Value, logical format.LogicalTypeValue) []byte {
	if v.IsNull() {
		return append(json, "null"...)
	}
	switch t := logical.(type) {
	case *format.StringType, *format.EnumType, *format.JsonType:
		return metajson.AppendString(json, string(v.ByteArray()))
	case *format.UUIDType:
		b := v.ByteArray()
		return fmt.Appendf(json, `"%x-%x-%x-%x-%x"`, b[:4], b[4:6], b[6:8], b[8:10], b[10:])
	case *format.DateType:
		return appendTime(json, time.Unix(integer(v)*secondsInDay, 0), time.DateOnly)
	case *format.TimeType:
		return appendTime(json, instant(integer(v), t.Unit), timeOfDay)
	case *format.TimestampType:
		if t.IsAdjustedToUTC {
			return appendTime(json, instant(integer(v), t.Unit), time.RFC3339Nano)
		}
		return appendTime(json, instant(integer(v), t.Unit), time.DateOnly+"T"+timeOfDay)
	case *format.DecimalType:
		return appendDecimal(json, v, int(t.Scale))
	case *format.IntType:
		if !t.IsSigned && v.Kind() == parquet.Int32 {
			return strconv.AppendUint(json, uint64(v.Uint32()), 10)
		} else if !t.IsSigned {
			return strconv.AppendUint(json, v.Uint64(), 10)
		}
	case *format.Float16Type:
		return metajson.AppendFloat(json, halfFloat(binary.LittleEndian.Uint16(v.ByteArray())), 32)
	}
	switch v.Kind() {
	case parquet.Boolean:
		return strconv.AppendBool(json, v.Boolean())
	case parquet.Int32, parquet.Int64:
		return strconv.AppendInt(json, integer(v), 10)
	case parquet.Int96:
		// Spark's timestamp: the nanoseconds of a day, then its Julian number.
		const unixEpochDay = 2440588
		words := v.Int96()
		at := time.Unix((int64(words[2])-unixEpochDay)*secondsInDay, int64(words[1])<<32|int64(words[0]))
		return appendTime(json, at, time.RFC3339Nano)
	case parquet.Float:
		return metajson.AppendFloat(json, float64(v.Float()), 32)
	case parquet.Double:
		return metajson.AppendFloat(json, v.Double(), 64)
	}
	return append(base64.StdEncoding.AppendEncode(append(json, '"'), v.ByteArray()), '"')
}

func isBinary(v parquet.Value) bool {
	return v.Kind() == parquet.ByteArray || v.Kind() == parquet.FixedLenByteArray
}

// appendNeededBytes writes bytes that must serve as a name, a caption or a checksum, which
// base64 would not. Some writers store text as bytes, and a digest is often stored raw.
func appendNeededBytes(json, value []byte, isChecksum bool) []byte {
	if _, err := checksum.Parse(string(value)); isChecksum && err != nil {
		return fmt.Appendf(json, `"%x"`, value)
	}
	return metajson.AppendString(json, string(value))
}

func integer(v parquet.Value) int64 {
	if v.Kind() == parquet.Int32 {
		return int64(v.Int32())
	}
	return v.Int64()
}

func instant(ticks int64, unit format.TimeUnit) time.Time {
	switch unit.Value.(type) {
	case *format.MilliSeconds:
		return time.UnixMilli(ticks)
	case *format.MicroSeconds:
		return time.UnixMicro(ticks)
	}
	return time.Unix(0, ticks)
}

func appendTime(json []byte, t time.Time, layout string) []byte {
	return append(t.UTC().AppendFormat(append(json, '"'), layout), '"')
}

func halfFloat(bits uint16) float64 {
	sign, exponent, fraction := 1-2*float64(bits>>15), int(bits>>10&31), float64(bits&1023)
	switch {
	case exponent == 0:
		return sign * math.Ldexp(fraction, -24)
	case exponent < 31:
		return sign * math.Ldexp(1024+fraction, exponent-25)
	case fraction == 0:
		return math.Inf(int(sign))
	}
	return math.NaN()
}

func appendDecimal(json []byte, v parquet.Value, scale int) []byte {
	const mostDigits = 76 // those of a 256-bit decimal
	unscaled := new(big.Int)
	if kind := v.Kind(); kind == parquet.Int32 || kind == parquet.Int64 {
		unscaled.SetInt64(integer(v))
	} else if b := v.ByteArray(); unscaled.SetBytes(b).Sign() > 0 && b[0] >= 0x80 {
		unscaled.Sub(unscaled, new(big.Int).Lsh(big.NewInt(1), uint(8*len(b)))) // two's complement
	}
	if scale < 0 || scale > mostDigits {
		return fmt.Appendf(json, "%de%d", unscaled, -scale)
	}
	unit := new(big.Int).Exp(big.NewInt(10), big.NewInt(int64(scale)), nil)
	return append(json, new(big.Rat).SetFrac(unscaled, unit).FloatString(scale)...)
}
