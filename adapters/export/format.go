package export

import (
	"bufio"
	"fmt"
	"path/filepath"
	"strings"
)

// Format is a form that results can be written in.
type Format string

// The formats.
const (
	JSONL   Format = "jsonl"
	CSV     Format = "csv"
	Parquet Format = "parquet"
	URLs    Format = "urls"
)

const formats = "jsonl, csv, parquet or urls"

// ChooseFormat returns the format that is named or, without a name, the one that
// goes with the file's extension. Without either it is [JSONL].
func ChooseFormat(name, file string) (Format, error) {
	switch format := Format(name); format {
	case JSONL, CSV, Parquet, URLs:
		return format, nil
	case "":
		return formatOf(file)
	}
	return "", fmt.Errorf("--format %q: must be %s", name, formats)
}

func formatOf(file string) (Format, error) {
	switch strings.ToLower(filepath.Ext(file)) {
	case "", ".jsonl", ".ndjson", ".json":
		return JSONL, nil
	case ".csv":
		return CSV, nil
	case ".parquet", ".pq":
		return Parquet, nil
	case ".txt", ".urls":
		return URLs, nil
	}
	return "", fmt.Errorf("the extension of %s is not that of a format: give --format %s", file, formats)
}

func (f Format) encoder(out *bufio.Writer, columns *table) (encoder, error) {
	switch f {
	case JSONL:
		return jsonlEncoder{out}, nil
	case CSV:
		return newCSVEncoder(out, columns)
	case Parquet:
		return newParquetEncoder(out, columns), nil
	case URLs:
		return &urlsEncoder{out: out}, nil
	}
	return nil, fmt.Errorf("the format %q is not %s", f, formats)
}

// jsonlEncoder writes lines as they are stored.
type jsonlEncoder struct{ out *bufio.Writer }

func (e jsonlEncoder) write(r *row) error {
	_, err := e.out.Write(r.line)
	return err
}

func (jsonlEncoder) finish() error { return nil }
