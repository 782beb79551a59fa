package lists

// Options settle what a list does not say about itself. What is left empty is found out.
type Options struct {
	// Format is one of [Formats].
	Format string
	// URLColumn is the name of the column of URLs, or its number counted from 1.
	URLColumn string
}

const (
	formatText    = "text"
	formatCSV     = "csv"
	formatTSV     = "tsv"
	formatJSONL   = "jsonl"
	formatParquet = "parquet"
)

// Formats returns the names that [Options.Format] takes.
func Formats() []string {
	return []string{formatText, formatCSV, formatTSV, formatJSONL, formatParquet}
}
