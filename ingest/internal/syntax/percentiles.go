package syntax

import (
	"math"
	"slices"
	"strconv"
	"strings"
)

// Percentiles makes fields such as "p90" of [[50, 1.5], [90, 2.5]], [{"p": 50, "value": 1.5}] or {"0.5": 1.5, "0.99": 2.5}.
// It is nil for any other value.
func (n *Node) Percentiles() []Node {
	const most = 20
	if len(n.Members) == 0 || len(n.Members) > most {
		return nil
	}
	var fields []Node
	for i := range n.Members {
		field, isRanked := n.Members[i].ranked()
		if !isRanked {
			return nil
		}
		fields = append(fields, field)
	}
	// A sweep may be keyed by 50 or 0.95 too, but hardly by 95 or 0.99.
	isSaid := ContainsFold(n.Key, "percentile") || ContainsFold(n.Key, "quantile") || n.Item(0).HasAny("percentile", "quantile")
	if !isSaid && !slices.ContainsFunc(fields, func(field Node) bool { return slices.Contains([]float64{95, 99, 99.9, 0.99, 0.999}, Finite(field.Key)) }) {
		return nil
	}
	areShares := !slices.ContainsFunc(fields, func(field Node) bool { return Finite(field.Key) > 1 })
	for i := range fields {
		if fields[i].Key = statisticAt(fields[i].Key, areShares); fields[i].Key == "" {
			return nil
		}
	}
	return fields
}

// ranked gives a member of a list of percentiles as a number under its rank.
func (n *Node) ranked() (Node, bool) {
	field := Node{Kind: Number, Line: n.Line}
	switch {
	case n.Kind == Number:
		return *n, n.Key != "" && (IsDigit(n.Key[0]) || n.Key == "count" || StatisticOf(n.Key) != "")
	case n.Kind == Numbers && n.Key == "" && strings.Count(n.Text, ",") == 1:
		pair := slices.Collect(n.Texts())
		field.Key, field.Text = pair[0], pair[1]
	case n.Kind == Object && n.Key == "" && len(n.Members) == 2 && n.Has("value"):
		for _, key := range []string{"p", "q", "percentile", "quantile"} {
			if rank := n.Get(key); rank != nil {
				field.Key, field.Text = rank.Text, n.Get("value").Text
			}
		}
	}
	return field, field.Key != ""
}

// statisticAt names a rank, and keeps a name such as "mean" that stands among ranks.
func statisticAt(rank string, isShare bool) string {
	if !IsDigit(rank[0]) {
		return rank
	}
	percent, err := strconv.ParseFloat(rank, 64)
	switch {
	case err != nil:
		return ""
	case isShare:
		percent = math.Round(percent*1e6) / 1e4
	}
	return StatisticOf("p" + FormatNumber(percent))
}
