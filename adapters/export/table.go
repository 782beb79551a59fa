package export

import (
	"bytes"
	"unicode"
)

const (
	// maxKeys keeps an export within the columns that databases and spreadsheets take.
	maxKeys     = 1000
	maxKeyBytes = 256
)

type column struct {
	name string
	kind kind
}

// key is a key of meta that has a column.
type key struct {
	name   string
	shapes shapes
	// lastRow is the last row that had the key.
	lastRow int64
}

// table lays rows out in columns: the result fields, the keys of meta in the order
// in which they first appear and, if any value is left over, a JSON object of the rest.
// It first learns from all rows, then settles, and then gives each row's cells.
type table struct {
	columns []column
	rows    int64
	keys    []key
	index   map[string]int // into keys
	hasRest bool

	cells []value
	rest  []byte
}

func newTable() *table { return &table{columns: resultFields(), index: map[string]int{}} }

func (t *table) learn(r *row) error {
	t.rows++
	for _, m := range r.meta {
		name := m.key.text()
		i, found := t.index[string(name)]
		if !found && len(t.keys) < maxKeys && canName(name) {
			i, found = len(t.keys), true
			t.keys = append(t.keys, key{name: string(name)})
			t.index[t.keys[i].name] = i
		}
		if !found || t.keys[i].lastRow == t.rows {
			t.hasRest = true
			continue
		}
		t.keys[i].lastRow = t.rows
		t.keys[i].shapes |= shapeOf(m.value)
	}
	return nil
}

// canName reports whether other tools will take a key as a column's name.
func canName(key []byte) bool {
	return len(key) <= maxKeyBytes && !bytes.ContainsFunc(key, unicode.IsControl)
}

func (t *table) settle() {
	for i, name := range columnNames(t.columns, t.keys) {
		t.columns = append(t.columns, column{name, t.keys[i].shapes.kind()})
	}
	if t.hasRest {
		t.columns = append(t.columns, column{metaField, jsonKind})
	}
	t.cells = make([]value, len(t.columns))
}

// cellsOf returns a value for each column. They are valid until the next call.
func (t *table) cellsOf(r *row) ([]value, error) {
	ofKeys := t.cells[copy(t.cells, r.values):]
	clear(ofKeys)
	t.rest = t.rest[:0]
	for _, m := range r.meta {
		if i, found := t.index[string(m.key.text())]; found && ofKeys[i] == nil {
			ofKeys[i] = m.value
		} else {
			t.rest = append(append(append(append(t.rest, ','), m.key...), ':'), m.value...)
		}
	}
	if len(t.rest) > 0 {
		if !t.hasRest {
			return nil, errChanged
		}
		t.rest = append(t.rest, '}')
		t.rest[0] = '{' // in place of the first comma
		ofKeys[len(t.keys)] = t.rest
	}
	return t.cells, nil
}
