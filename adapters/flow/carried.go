package flow

import (
	"fmt"
	"slices"
	"strings"

	"github.com/urlflow/urlflow/internal/flowrow"
)

const (
	// maxCarriedBytes lets an entry's values share a message with the largest body.
	maxCarriedBytes = 512 << 10
	// maxRefusedBytes lets them share one with the reason why the entry is refused.
	maxRefusedBytes = 16<<20 - 256<<10
)

// ParseCarry reads declarations such as "id:int64" into the columns that go from
// the input to the results.
func ParseCarry(declarations []string) (columns []flowrow.Column, err error) {
	const maxNameBytes = 256 // YTsaurus's
	for _, declaration := range declarations {
		colon := strings.LastIndexByte(declaration, ':')
		if colon < 0 {
			return nil, fmt.Errorf("%q has no type: write NAME:TYPE, as in id:int64", declaration)
		}
		column := flowrow.Column{Name: strings.TrimSpace(declaration[:colon]), Type: strings.ToLower(strings.TrimSpace(declaration[colon+1:]))}
		switch name := column.Name; {
		case column.WireType() == flowrow.Null:
			return nil, fmt.Errorf("%q: the type must be one such as int64, uint64, double, boolean, string, utf8, timestamp or any", declaration)
		case name == "" || len(name) > maxNameBytes || name[0] == '$':
			return nil, fmt.Errorf("%q: a name must have 1 to %d bytes, and must not begin with $", declaration, maxNameBytes)
		case IsResultField(name):
			return nil, fmt.Errorf("%q: %s is a column of urlflow's own, so yours needs another name", declaration, name)
		case slices.ContainsFunc(columns, func(c flowrow.Column) bool { return c.Name == name }):
			return nil, fmt.Errorf("%q: %s is repeated", declaration, name)
		}
		columns = append(columns, column)
	}
	return columns, nil
}

// IsResultField reports whether urlflow fills the result column of this name itself.
func IsResultField(name string) bool {
	return slices.ContainsFunc(resultFields(), func(f resultField) bool { return f.name == name })
}

// carried are the values that go from a message to its row, without the nulls. They
// are kept by name and type, so they outlast a change of the schemas.
type carried []carriedValue

type carriedValue struct {
	name, declaredType string
	flowrow.Value
}

// carries reports whether an input's column goes to the results' column of its name.
func carries(input, result flowrow.Column) bool {
	wire := input.WireType()
	return input.Type == result.Type && wire == result.WireType() && wire != flowrow.Null && wire != flowrow.Composite &&
		(input.Required || !result.Required)
}

// encode returns what is stored: a row in which each value follows its "name:type".
func (c carried) encode() string {
	var row flowrow.Row
	for _, v := range c {
		v.Column = 0
		row = append(row, flowrow.Value{Type: flowrow.String, Bytes: []byte(v.name + ":" + v.declaredType)}, v.Value)
	}
	return string(row.Encode())
}

func decodeCarried(stored string) (c carried, err error) {
	row, err := flowrow.Decode([]byte(stored))
	for ; len(row) >= 2; row = row[2:] {
		label := string(row[0].Bytes)
		if colon := strings.LastIndexByte(label, ':'); colon >= 0 {
			c = append(c, carriedValue{label[:colon], label[colon+1:], row[1]})
		}
	}
	return c, err
}

// text is the string of that name, or nothing.
func (c carried) text(name string) string {
	if i := indexOfName(c, name, func(v carriedValue) string { return v.name }); i >= 0 {
		return string(c[i].Bytes)
	}
	return ""
}

// withoutLargest returns all values but the largest, and that one's name.
func (c carried) withoutLargest() (rest carried, name string) {
	name = slices.MaxFunc(c, func(a, b carriedValue) int { return len(a.Bytes) - len(b.Bytes) }).name
	return slices.DeleteFunc(c, func(v carriedValue) bool { return v.name == name }), name
}

// valueFor returns null unless the column can hold the value of its name: it has the
// type that the value came in, or the widest of that kind.
func (c carried) valueFor(column flowrow.Column) flowrow.Value {
	for _, v := range c {
		if v.name == column.Name && v.Type == column.WireType() &&
			(v.declaredType == column.Type || slices.Contains([]string{"int64", "uint64", "double", "string"}, column.Type)) {
			return v.Value
		}
	}
	return flowrow.Value{Type: flowrow.Null}
}
