package export

import "slices"

// kind is the type of a column.
type kind int

const (
	textKind kind = iota
	booleanKind
	integerKind
	unsignedKind
	doubleKind
	timeKind
	jsonKind
)

// shapes is a set of the shapes that values can have.
type shapes uint16

const (
	boolean shapes = 1 << iota
	// An integer has one of the next three, by its size, and may be negative besides.
	smallInteger // a double holds it exactly
	largeInteger // an int64 does
	hugeInteger  // only a uint64 does
	negative
	fraction  // a double holds its digits
	nonFinite // the string for NaN or an infinity
	nested
	other // any other string, or a number that none of the types holds
)

// shapeOf is empty for null.
func shapeOf(v value) shapes {
	switch v[0] {
	case 'n':
		return 0
	case 't', 'f':
		return boolean
	case '{', '[':
		return nested
	case '"':
		if string(v) == `"NaN"` || string(v) == `"Infinity"` || string(v) == `"-Infinity"` {
			return nonFinite
		}
		return other
	}
	if !slices.ContainsFunc(v, func(c byte) bool { return !isDigit(c) && c != '-' }) {
		return shapeOfInteger(v)
	}
	if v.isExactDouble() {
		return fraction
	}
	return other
}

func shapeOfInteger(v value) shapes {
	const exactInDouble = 1 << 53
	var sign shapes
	if v[0] == '-' {
		sign = negative
	}
	if n, err := v.integer(); err == nil && -exactInDouble <= n && n <= exactInDouble {
		return smallInteger | sign
	} else if err == nil {
		return largeInteger | sign
	}
	if _, err := v.unsigned(); err == nil {
		return hugeInteger
	}
	return other
}

// kind returns the narrowest kind that holds values of all these shapes unchanged.
func (s shapes) kind() kind {
	within := func(allowed shapes) bool { return s&^allowed == 0 }
	switch {
	case s == 0:
		return textKind
	case s == boolean:
		return booleanKind
	case s == nested:
		return jsonKind
	case within(smallInteger | largeInteger | negative):
		return integerKind
	case within(smallInteger | largeInteger | hugeInteger):
		return unsignedKind
	case within(smallInteger | negative | fraction | nonFinite):
		return doubleKind
	}
	return textKind
}
