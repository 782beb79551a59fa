package flow

import (
	"errors"
	"fmt"
	"slices"

	"github.com/urlflow/urlflow/core"
	"github.com/urlflow/urlflow/internal/companion"
	"github.com/urlflow/urlflow/internal/flowrow"
)

// streams says how to read a job's messages and write its results.
type streams struct {
	inputs map[int64]inputColumns
	// latest reads a message whose version of the schema is not known.
	latest inputColumns

	resultsID int64
	results   resultColumns

	// orders and pages are set if paged is.
	paged         bool
	orders, pages pageStream
}

// inputColumns says where things are in an input's schema.
type inputColumns struct {
	schema    flowrow.Schema
	host, url int
	carried   []int
	// uncarried are the user's columns that the results have too, but in another type.
	uncarried []string
}

func newStreams(spec companion.StaticSpec, all []companion.Stream) (_ *streams, err error) {
	s := &streams{inputs: map[int64]inputColumns{}, paged: slices.Contains(spec.OutputStreams, OrdersStream)}
	outputs := slices.DeleteFunc(slices.Clone(spec.OutputStreams), func(name string) bool { return name == OrdersStream })
	output := OutputStream
	if len(outputs) == 1 {
		output = outputs[0]
	}
	i := slices.IndexFunc(all, func(stream companion.Stream) bool { return stream.Name == output })
	if i < 0 {
		return nil, fmt.Errorf("the job has no output stream %q", output)
	}
	results := all[i]
	for _, stream := range all {
		if stream.Name == output || slices.Contains(spec.OutputStreams, stream.Name) || s.paged && stream.Name == PagesStream {
			continue
		}
		if s.latest, err = newInputColumns(stream.Schema, results.Schema); err != nil {
			return nil, fmt.Errorf("stream %q: %w", stream.Name, err)
		}
		s.inputs[stream.SpecID] = s.latest
	}
	s.resultsID = results.SpecID
	if s.results, err = newResultColumns(results.Schema, s.latest); err != nil {
		return nil, fmt.Errorf("stream %q: %w", output, err)
	}
	if s.paged {
		return s, s.findPageStreams(spec, all)
	}
	return s, nil
}

func (s *streams) findPageStreams(spec companion.StaticSpec, all []companion.Stream) (err error) {
	if len(s.inputs) == 0 {
		return fmt.Errorf("the job has no input stream %q", InputStream)
	}
	if len(spec.Key.Columns) != 2 || spec.Key.Index("host") != keyHostColumn {
		return errors.New("group_by_schema must be a hash and host, or pages cannot find their way back")
	}
	if s.orders, err = findPageStream(all, OrdersStream); err == nil {
		s.pages, err = findPageStream(all, PagesStream)
	}
	return err
}

func newInputColumns(schema, results flowrow.Schema) (inputColumns, error) {
	columns := inputColumns{schema: schema, host: schema.Index("host"), url: schema.Index("url")}
	for _, i := range []int{columns.host, columns.url} {
		if i < 0 || schema.Columns[i].WireType() != flowrow.String {
			return columns, errors.New("the schema needs the string columns host and url")
		}
	}
	for i, column := range schema.Columns {
		switch j := results.Index(column.Name); {
		case j < 0 || IsResultField(column.Name):
		case carries(column, results.Columns[j]):
			columns.carried = append(columns.carried, i)
		default:
			columns.uncarried = append(columns.uncarried, column.Name)
		}
	}
	return columns, nil
}

func (columns inputColumns) carry(name string) bool {
	return slices.Contains(columns.carried, columns.schema.Index(name))
}

// isPage tells a page that has come back from a URL. One of an unknown version of its
// stream is told by its shape.
func (s *streams) isPage(message companion.Message) bool {
	if _, isURL := s.inputs[message.SpecID]; isURL || !s.paged {
		return false
	} else if message.SpecID == s.pages.specID {
		return true
	}
	_, err := readPage(message.Payload)
	return err == nil && s.latest.schema.Columns[1].WireType() != flowrow.Int64
}

// arrival reads a message. A null is empty text. If the message cannot be queued, it
// also returns its result. The checksum waits among the carried values.
func (s *streams) arrival(message companion.Message, checksumColumn string) (core.Arrival, *core.Result) {
	row, err := flowrow.Decode(message.Payload)
	if err != nil {
		return core.Arrival{}, &core.Result{Outcome: core.InvalidURL, Error: "the message cannot be read: " + err.Error()}
	}
	columns, known := s.inputs[message.SpecID]
	if !known {
		columns = s.latest
	}
	kept := columns.carried
	if checksumColumn != "" {
		if i := checksumIndex(columns.schema, checksumColumn); i >= 0 && !slices.Contains(kept, i) {
			kept = append(slices.Clip(kept), i)
		}
	}
	var values carried
	for _, i := range kept {
		if column, value := columns.schema.Columns[i], row.Get(i); value.Type == column.WireType() {
			values = append(values, carriedValue{column.Name, column.Type, value})
		}
	}
	a := core.Arrival{Host: clip(string(row.Get(columns.host).Bytes)), URL: string(row.Get(columns.url).Bytes), Meta: values.encode()}
	if len(a.Meta) <= maxCarriedBytes {
		return a, nil
	}
	reason := fmt.Sprintf("the carried values take %d bytes, and the limit is %d", len(a.Meta), maxCarriedBytes)
	for len(a.Meta) > maxRefusedBytes {
		var name string
		values, name = values.withoutLargest()
		a.Meta, reason = values.encode(), reason+"; this row has no room for "+name
	}
	return a, &core.Result{Outcome: core.TooLarge, Error: reason}
}

// InputSchema is the schema of [InputStream], with the carried columns last.
func InputSchema(carried ...flowrow.Column) flowrow.Schema {
	return flowrow.Schema{Columns: append([]flowrow.Column{{Name: "host", Type: "string"}, {Name: "url", Type: "string"}}, carried...)}
}

// PageSchema is the schema of [OrdersStream] and [PagesStream].
func PageSchema() flowrow.Schema {
	return flowrow.Schema{Columns: []flowrow.Column{{Name: "host", Type: "string"}, {Name: "page", Type: "int64"}, {Name: "entries", Type: "string"}}}
}

// CheckSchemas fails if the companion cannot serve [InputStream] and [OutputStream] with
// these schemas. It returns the user's columns that both have but that cannot be carried.
func CheckSchemas(input, results flowrow.Schema) (uncarried []string, err error) {
	columns, err := newInputColumns(input, results)
	if err != nil {
		return nil, fmt.Errorf("%s.schema: %w", InputStream, err)
	}
	if _, err := newResultColumns(results, columns); err != nil {
		return nil, fmt.Errorf("%s.schema: %w", OutputStream, err)
	}
	return columns.uncarried, nil
}
