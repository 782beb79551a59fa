package flowrow

import "slices"

// Schema is a table schema, in the shape that YSON gives it.
type Schema struct {
	// Strict is true when absent.
	Strict     *bool    `yson:"strict,attr,omitempty"`
	UniqueKeys bool     `yson:"unique_keys,attr"`
	Columns    []Column `yson:",value"`
}

// Column is one column of a schema.
type Column struct {
	Name     string `yson:"name"`
	Type     string `yson:"type"`
	Required bool   `yson:"required"`
	// Expression computes the column from others.
	Expression string `yson:"expression,omitempty"`
	// TypeV3 is a name or a map. It alone tells a list or a struct from "any".
	TypeV3 any `yson:"type_v3,omitempty"`
}

// Index returns the position of the named column, or -1.
func (s Schema) Index(name string) int {
	return slices.IndexFunc(s.Columns, func(c Column) bool { return c.Name == name })
}

// WireType is the type of the column's values that are not null.
func (c Column) WireType() Type {
	switch c.Type {
	case "int8", "int16", "int32", "int64", "interval", "date32", "datetime64", "timestamp64", "interval64":
		return Int64
	case "uint8", "uint16", "uint32", "uint64", "date", "datetime", "timestamp":
		return Uint64
	case "float", "double":
		return Double
	case "boolean":
		return Boolean
	case "string", "utf8", "json", "uuid":
		return String
	case "any":
		if c.TypeV3 != nil && !isYSON(c.TypeV3) {
			return Composite
		}
		return Any
	}
	return Null
}

func isYSON(typeV3 any) bool {
	if details, ok := typeV3.(map[string]any); ok {
		return details["type_name"] == "yson" || details["type_name"] == "optional" && isYSON(details["item"])
	}
	return typeV3 == "yson"
}
