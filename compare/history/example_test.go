package history_test

import (
	"fmt"
	"log"

	"github.com/tokgate/tokgate/compare/history"
	"github.com/tokgate/tokgate/schema"
)

func ExampleFindTrend() {
	var runs []*schema.Results
	for night, throughput := range []float64{501, 497, 503, 500, 499, 452, 449, 450, 453} {
		id := fmt.Sprint("night-", night+1)
		runs = append(runs, &schema.Results{
			Runs: []schema.Run{{ID: id, Context: map[string]string{schema.ContextCommit: id}}},
			Points: []schema.Point{{
				Labels:  schema.Labels{schema.Concurrency: "16"},
				Repeats: []schema.Repeat{{Run: id, Metrics: map[string]float64{schema.OutputTPS: throughput}}},
			}},
		})
	}
	trend, err := history.FindTrend(runs, history.TrendOptions{})
	if err != nil {
		log.Fatal(err)
	}
	for _, change := range trend.Changes {
		fmt.Println(change.Kind, schema.FormatChange(change.Change), "between", change.BeforeCommit, "and", change.AfterCommit)
	}
	// Output: shift −9.8% between night-5 and night-6
}
