package analyze_test

import (
	"fmt"

	"github.com/tokgate/tokgate/analyze"
	"github.com/tokgate/tokgate/schema"
)

func Example() {
	results := &schema.Results{}
	for _, row := range [][3]float64{{1, 140, 210}, {16, 1120, 320}, {32, 1680, 500}, {64, 1690, 9000}} {
		results.Points = append(results.Points, schema.Point{
			Labels:  schema.Labels{schema.Concurrency: fmt.Sprint(row[0])},
			Repeats: []schema.Repeat{{Metrics: map[string]float64{schema.OutputTPS: row[1], "ttft_ms.mean": row[2]}}},
		})
	}
	set := analyze.Sets(results)[0]
	capacity := set.Capacities([]schema.Limit{{Metric: "ttft_ms.mean", Op: "<", Value: 400}})[0]
	fmt.Println("within the limit:", *capacity.Load, "users")
	fmt.Println(analyze.Findings(results)[0].Message)
	// Output:
	// within the limit: 16 users
	// The server is saturated at 32 users: going on to 64 users changes output throughput by +0.6%, while mean TTFT leaps from 500 ms to 9,000 ms.
}
