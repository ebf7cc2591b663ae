package json5

import (
	"encoding/json"
	"math"
	"slices"
	"strconv"
	"strings"
)

// Get follows keys, and indexes of arrays. Of repeated keys, the last counts.
func (v *Value) Get(path ...string) *Value {
	for _, key := range path {
		var found *Value
		for i, child := range slices.Backward(v.Members()) {
			isMember := v.Kind == Object && child.Key == key
			isElement := v.Kind == Array && strconv.Itoa(i) == key
			if isMember || isElement {
				found = child
				break
			}
		}
		v = found
	}
	return v
}

// Members returns the children of an array or object.
func (v *Value) Members() []*Value {
	if v == nil {
		return nil
	}
	return v.Children
}

// Is reports whether the value exists and is of that kind.
func (v *Value) Is(kind Kind) bool { return v != nil && v.Kind == kind }

// String returns a string's content or a literal's text. Null and missing values give "".
func (v *Value) String() string {
	if v == nil || v.Kind == Null {
		return ""
	}
	return v.Text
}

// Float returns a finite number's value.
func (v *Value) Float() (float64, bool) {
	if whole, err := strconv.ParseInt(v.String(), 0, 64); err == nil {
		return float64(whole), true
	}
	f, err := strconv.ParseFloat(v.String(), 64)
	return f, err == nil && !math.IsInf(f, 0) && !math.IsNaN(f)
}

// JSON returns the value as strict JSON.
func (v *Value) JSON() string {
	switch {
	case v.Is(String):
		return Quote(v.Text)
	case v.Is(Bool):
		return v.Text
	case v.Is(Array), v.Is(Object):
		parts := make([]string, len(v.Children))
		for i, child := range v.Children {
			parts[i] = child.JSON()
			if v.Kind == Object {
				parts[i] = Quote(child.Key) + ": " + parts[i]
			}
		}
		if v.Kind == Array {
			return "[" + strings.Join(parts, ", ") + "]"
		}
		return "{" + strings.Join(parts, ", ") + "}"
	}
	if f, ok := v.Float(); ok {
		return strconv.FormatFloat(f, 'f', -1, 64)
	}
	return "null"
}

// Quote writes s as a JSON string.
func Quote(s string) string {
	var out strings.Builder
	encoder := json.NewEncoder(&out)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(s) // a string always encodes
	return strings.TrimSuffix(out.String(), "\n")
}
