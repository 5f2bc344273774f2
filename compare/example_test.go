package compare_test

import (
	"fmt"
	"log"

	"github.com/tokgate/tokgate/compare"
	"github.com/tokgate/tokgate/schema"
)

func ExampleSides() {
	measured := func(throughputs ...float64) *schema.Results {
		point := schema.Point{Labels: schema.Labels{schema.Concurrency: "32"}}
		for i, value := range throughputs {
			point.Repeats = append(point.Repeats, schema.Repeat{Run: fmt.Sprint(i), Metrics: map[string]float64{schema.OutputTPS: value}})
		}
		return &schema.Results{Points: []schema.Point{point}}
	}
	result, err := compare.Sides(measured(1203, 1190, 1215), measured(1068, 1075, 1052), compare.Options{})
	if err != nil {
		log.Fatal(err)
	}
	row := result.Rows[0]
	fmt.Println(result.Verdict, row.Verdict, schema.FormatChange(*row.Change), "at", row.Labels.Describe())
	// Output: fail regression −11.4% at 32 users
}
