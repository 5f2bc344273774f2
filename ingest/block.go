package ingest

import (
	"iter"
	"slices"
	"strings"
)

// A blockSyntax describes a block of "label: value" lines that a program prints to its console.
type blockSyntax struct {
	// opens returns the part of a line that belongs to a new block.
	opens func(line string, inBlock bool) (rest string, ok bool)
	// closes reports whether a line is the block's last.
	closes func(line string) bool
}

// A block is a record, with the lines between it and the block before.
type block struct {
	node
	preamble []string
	// cutOff is set if the file ends before the block does.
	cutOff bool
}

// blocks finds the blocks in a log. Other output may run between their lines.
func (s *blockSyntax) blocks(lines []string) iter.Seq[*block] {
	const mostStrayLines = 20
	return func(yield func(*block) bool) {
		var open *block
		previous, stray := 0, 0
		for i, line := range lines {
			line = strings.TrimSpace(line)
			if rest, ok := s.opens(line, open != nil && !open.repeats(line)); ok {
				if open != nil && !yield(open) {
					return
				}
				open = &block{node: node{kind: objectNode, line: int32(i + 1)}, preamble: lines[previous:i]}
				line, stray = rest, 0
			}
			if open == nil || line == "" {
				continue
			}
			if label, value, ok := splitPair(line); ok && !open.repeats(line) {
				open.kids = append(open.kids, node{key: label, text: value, kind: textNode, line: int32(i + 1)})
				previous = i + 1
			} else if !strings.Contains(line, "--") {
				stray++
			}
			if s.closes(line) || isFence(line) || stray > mostStrayLines || len(open.kids) > maxColumns {
				if !yield(open) {
					return
				}
				open = nil
			}
		}
		if open != nil {
			open.cutOff = true
			yield(open)
		}
	}
}

// isQuoted reports whether the block is only a script's or a manual's words, with no figure in it.
func (b *block) isQuoted() bool {
	return !slices.ContainsFunc(b.kids, func(kid node) bool { return isFigure(kid.text) }) && (!b.cutOff || len(b.kids) > 2)
}

// repeats reports whether the block already has a line's label.
func (b *block) repeats(line string) bool {
	label, _, ok := splitPair(line)
	return ok && b.has(label)
}

// splitPair splits "label: value", leaving out what a logger put in front.
func splitPair(line string) (label, value string, ok bool) {
	cut := strings.LastIndexByte(line, ':')
	if cut < 0 {
		return "", "", false
	}
	label = line[:cut]
	for _, prefixEnd := range []string{"] ", "| ", ": ", "> ", " - "} {
		if i := strings.LastIndex(label, prefixEnd); i >= 0 {
			label = label[i+len(prefixEnd):]
		}
	}
	return strings.TrimLeft(plainCell(label), "-*# "), plainCell(line[cut+1:]), true
}
