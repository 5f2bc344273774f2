// Package jsonlist decodes JSON lists in memory that stays in proportion to the input.
package jsonlist

import (
	"errors"
	"reflect"
	"slices"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

// A file's lists may take so many times its size in memory, and a little more. The
// tersest real entries take seven times theirs; empty ones would take sixty.
const mostGrowth, spareMemory = 10, 16 << 20

// Of returns the reader of lists of T, which adds the memory that they take to used.
func Of[T any](used *int64) *json.Unmarshalers {
	const longList = 1024
	size := int64(reflect.TypeFor[T]().Size())
	// Short lists are read into one space and copied, so that each keeps no more room than it needs.
	var space []T
	return json.UnmarshalFromFunc(func(decoder *jsontext.Decoder, into *[]T) error {
		if decoder.PeekKind() != '[' {
			return errors.ErrUnsupported
		}
		_, err := decoder.ReadToken()
		for space = space[:0]; err == nil && decoder.PeekKind() != ']'; {
			if *used += size; *used > spareMemory+mostGrowth*decoder.InputOffset() {
				return errors.New("too many empty entries")
			}
			var zero T
			space = append(space, zero)
			err = json.UnmarshalDecode(decoder, &space[len(space)-1])
		}
		if len(space) < longList {
			*into = slices.Clone(space)
		} else {
			*into, space = space, nil
		}
		if err == nil {
			_, err = decoder.ReadToken()
		}
		return err
	})
}
