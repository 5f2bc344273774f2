package compare

import (
	"fmt"
	"math"
	"strconv"
	"strings"
)

// ParsePercent reads "5%" as 0.05. A bare number could mean either, and is refused.
func ParsePercent(text string) (float64, error) {
	digits, marked := strings.CutSuffix(strings.TrimSpace(text), "%")
	percent, err := strconv.ParseFloat(strings.TrimSpace(digits), 64)
	if err != nil || math.IsNaN(percent) || percent < 0 || percent > 1e6 || (!marked && percent != 0) {
		return 0, fmt.Errorf("%q is no percentage; write it like 5%%", text)
	}
	return percent / 100, nil
}

// Allow accepts one kind of gap that would otherwise fail the gate, or keep it from running.
func (o *Options) Allow(what string) error {
	switch strings.TrimSpace(what) {
	case string(Missing):
		o.AllowMissing = true
	case string(Incomparable):
		o.AllowIncomparable = true
	case "no-baseline":
		o.AllowNoBaseline = true
	default:
		return fmt.Errorf("cannot allow %q; choose from missing, incomparable, no-baseline", what)
	}
	return nil
}
