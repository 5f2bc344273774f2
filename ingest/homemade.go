package ingest

import "errors"

var errNeedsMapping = errors.New("needs a mapping")

func (r *reader) readHomeMade() {}

func recogniseLabel(string) target { return target{} }

func (r *reader) labelExtras(*draft, *node, func(*node) bool) {}
