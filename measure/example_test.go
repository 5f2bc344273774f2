package measure_test

import (
	"context"
	"fmt"
	"log"
	"net/http/httptest"

	"github.com/tokgate/tokgate/internal/simserver"
	"github.com/tokgate/tokgate/measure"
	"github.com/tokgate/tokgate/schema"
)

func Example() {
	server := httptest.NewServer(simserver.New(simserver.Default()))
	defer server.Close()

	sweep := measure.NewSweep()
	sweep.Loads, sweep.Repeats = []schema.Load{{Concurrency: 4, InputTokens: 100, OutputTokens: 10, Requests: 12}}, 1
	session, err := measure.Open(context.Background(), measure.Target{URLs: []string{server.URL}}, measure.Plan{Sweep: sweep})
	if err != nil {
		log.Panic(err)
	}
	results, err := session.Run(context.Background(), nil)
	if err != nil {
		log.Panic(err)
	}
	point := results.Points[0]
	fmt.Println(point.Labels.Describe())
	fmt.Println(point.Repeats[0].Succeeded, "requests gave", point.Repeats[0].OutputTokens, "tokens")
	// Output:
	// simulated-model, simulated, 16 slots, 100 tokens in, 10 tokens out, 4 users
	// 12 requests gave 120 tokens
}
