package syntax

import (
	"strconv"
	"strings"
)

// llamaBenchHeader returns the names for a row of llama-bench that was pasted without them, or nil.
// Such a row proves itself: a size, a count of parameters, and at its end a test and a rate with its deviation.
func llamaBenchHeader(cells []string) []string {
	const fewest = 6
	last := len(cells) - 1
	if len(cells) < fewest || !strings.HasSuffix(cells[1], "iB") || !strings.HasSuffix(cells[2], " B") && !strings.HasSuffix(cells[2], " M") {
		return nil
	}
	isTest := strings.HasPrefix(cells[last-1], "pp") || strings.HasPrefix(cells[last-1], "tg")
	if !isTest || !strings.Contains(cells[last], "±") || !IsFigure(cells[last]) {
		return nil
	}
	header := []string{"model", "size", "params", "backend"}
	for len(header) < last-1 {
		header = append(header, "column "+strconv.Itoa(len(header)+1))
	}
	return append(header, "test", "t/s")
}
