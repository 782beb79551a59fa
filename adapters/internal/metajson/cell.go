package metajson

import (
	"encoding/json"
	"strings"
)

// Cell returns a column of a row's meta as text: a string as it is, null as nothing,
// and any other value as JSON. Letter case and outer spaces count only where they
// tell two columns apart.
func Cell(meta, column string) (text string, found bool) {
	decoder := json.NewDecoder(strings.NewReader(meta))
	if opening, _ := decoder.Token(); opening != json.Delim('{') {
		return "", false
	}
	for decoder.More() {
		key, _ := decoder.Token()
		var value json.RawMessage
		if decoder.Decode(&value) != nil {
			break
		}
		switch name, _ := key.(string); {
		case name == column:
			return asText(value), true
		case !found && strings.EqualFold(strings.TrimSpace(name), strings.TrimSpace(column)):
			text, found = asText(value), true
		}
	}
	return text, found
}

func asText(value json.RawMessage) (text string) {
	if json.Unmarshal(value, &text) != nil {
		return string(value)
	}
	return text
}
