package specimen

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
)

// object is a JSON object. Numbers that were read are json.Number.
type object = map[string]any

func Decode(raw []byte) (value any, err error) {
	if !json.Valid(raw) {
		return nil, errors.New("not JSON")
	}
	decoder := json.NewDecoder(bytes.NewReader(raw))
	decoder.UseNumber()
	return value, decoder.Decode(&value)
}

func Encode(value any) []byte {
	raw, err := json.Marshal(value)
	if err != nil {
		panic(err)
	}
	return raw
}

func ParseObject(source string) object {
	value, err := Decode([]byte(source))
	if err != nil {
		panic(fmt.Sprint(err, ": ", source))
	}
	return As[object](value)
}

// MergeJSON sets the members of a JSON object in another.
func MergeJSON(into object, members string) {
	if err := json.Unmarshal([]byte(members), &into); err != nil {
		panic(err)
	}
}

// Clone copies an object into the types that decode gives: object, []any, string, bool and json.Number.
func Clone(o object) object {
	copied, _ := Decode(Encode(o))
	return As[object](copied)
}

// As returns a value if it has the type, and the zero value otherwise.
func As[T any](value any) T {
	typed, _ := value.(T)
	return typed
}

// Dig follows keys through nested objects.
func Dig(value any, keys ...string) any {
	for _, key := range keys {
		value = As[object](value)[key]
	}
	return value
}
