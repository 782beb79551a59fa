package lists

import (
	"errors"

	"github.com/parquet-go/parquet-go"
	"github.com/parquet-go/parquet-go/format"

	"github.com/urlflow/urlflow/adapters/internal/metajson"
)

// field is a node of a Parquet schema, with what is needed to put its values together.
type field struct {
	name               string
	optional, repeated bool
	// definition is the level of a value in which the field is present, and
	// repetition that of one which begins a further element of it.
	definition, repetition int
	// Its leaves are the columns from first to before end.
	first, end int
	leaf       bool
	logical    format.LogicalTypeValue
	kind       parquet.Kind
	children   []*field
	// needed is set if a flag names the column.
	needed *Needed
}

// schema makes fields of a file's columns, which it must be given depth first.
type schema struct {
	// elements has those of the columns still to come.
	elements []format.SchemaElement
	leaves   int
}

func (s *schema) field(c *parquet.Column, parent *field) (*field, error) {
	if c.Depth() > maxDepth/2 {
		return nil, errors.New("its columns are nested too deeply")
	}
	f := &field{name: c.Name(), first: s.leaves, leaf: c.Leaf(), logical: s.elements[0].LogicalType.Value}
	s.elements = s.elements[1:]
	if c.Depth() > 0 {
		f.optional, f.repeated = c.Optional(), c.Repeated()
	}
	f.definition, f.repetition = parent.definition+count(f.optional || f.repeated), parent.repetition+count(f.repeated)
	if logical := c.Type().LogicalType(); f.logical == nil && logical != nil {
		f.logical = logical.Value // parquet-go derives it from what old writers put instead
	}
	if f.leaf {
		f.kind = c.Type().Kind()
		s.leaves++
	}
	for _, column := range c.Columns() {
		child, err := s.field(column, f)
		if err != nil {
			return nil, err
		}
		f.children = append(f.children, child)
	}
	f.end = s.leaves
	return f, nil
}

func (f *field) isText() bool { return f.leaf && !f.repeated && f.kind == parquet.ByteArray }

// assembler writes a row's values as JSON. parquet-go would give them as Go maps,
// without their order and logical types.
type assembler struct {
	// columns has the values of each leaf that are still to be written.
	columns [][]parquet.Value
	// size is about that of the row in bytes.
	size int
}

func (a *assembler) load(row parquet.Row) {
	clear(a.columns)
	a.size = 0
	for start := 0; start < len(row); {
		column, end := row[start].Column(), start
		for ; end < len(row) && row[end].Column() == column; end++ {
			if isBinary(row[end]) {
				a.size += len(row[end].ByteArray())
			}
			a.size += 4
		}
		a.columns[column], start = row[start:end], end
	}
}

func (a *assembler) appendField(json []byte, f *field) []byte {
	switch {
	case f.repeated:
		return append(a.appendEach(append(json, '['), f, a.appendPresent), ']')
	case f.optional && a.skipAbsent(f):
		return append(json, "null"...)
	}
	return a.appendPresent(json, f)
}

// skipAbsent reports whether f has no value here, and then passes what stands in for one.
func (a *assembler) skipAbsent(f *field) bool {
	if f.first < f.end && a.columns[f.first][0].DefinitionLevel() >= f.definition {
		return false
	}
	for i := f.first; i < f.end; i++ {
		a.columns[i] = a.columns[i][1:]
	}
	return true
}

// appendEach writes the elements of a repeated field, with commas between them.
func (a *assembler) appendEach(json []byte, f *field, element func([]byte, *field) []byte) []byte {
	if a.skipAbsent(f) {
		return json
	}
	for {
		json = element(json, f)
		if next := a.columns[f.first]; len(next) == 0 || next[0].RepetitionLevel() < f.repetition {
			return json
		}
		json = append(json, ',')
	}
}

func (a *assembler) appendPresent(json []byte, f *field) []byte {
	if f.leaf {
		value := a.columns[f.first][0]
		a.columns[f.first] = a.columns[f.first][1:]
		if f.needed != nil && f.logical == nil && isBinary(value) {
			return appendNeededBytes(json, value.ByteArray(), f.needed.Checksum)
		}
		return appendScalar(json, value, f.logical)
	}
	if len(f.children) == 1 && f.children[0].repeated {
		entries := f.children[0]
		switch f.logical.(type) {
		case *format.ListType:
			// Old writers repeat the element itself, and not a group around it.
			if len(entries.children) != 1 || entries.name == "array" || entries.name == f.name+"_tuple" {
				return a.appendField(json, entries)
			}
			return append(a.appendEach(append(json, '['), entries, a.appendElement), ']')
		case *format.MapType:
			if len(entries.children) == 2 {
				return append(a.appendEach(append(json, '{'), entries, a.appendEntry), '}')
			}
		}
	}
	json = append(json, '{')
	for i, child := range f.children {
		if i > 0 {
			json = append(json, ',')
		}
		json = a.appendField(append(metajson.AppendString(json, child.name), ':'), child)
	}
	return append(json, '}')
}

func (a *assembler) appendElement(json []byte, wrapper *field) []byte {
	return a.appendField(json, wrapper.children[0])
}

func (a *assembler) appendEntry(json []byte, entry *field) []byte {
	start := len(json)
	if json = a.appendField(json, entry.children[0]); json[start] != '"' {
		json = metajson.AppendString(json[:start], string(json[start:])) // JSON's keys are strings
	}
	return a.appendField(append(json, ':'), entry.children[1])
}
