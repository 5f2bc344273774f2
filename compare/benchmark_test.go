package compare_test

import (
	"bytes"
	"fmt"
	"io"
	"math/rand/v2"
	"testing"

	"github.com/tokgate/tokgate/compare"
	"github.com/tokgate/tokgate/schema"
)

func largeSide(seed uint64, points int) *schema.Results {
	random, results := rand.New(rand.NewPCG(seed, 5)), side()
	for i := range points {
		p := point(fmt.Sprintf("model=m%d input_tokens=%d concurrency=%d", i/20, 128<<(i%20/5), 1<<(i%5)), make([]float64, 10)...)
		results.Points = append(results.Points, edited(p, func(_ int, repeat *schema.Repeat) {
			for _, metric := range []string{"output_tps", "ttft_ms.p50", "tpot_ms.p50", "e2e_ms.p50", "itl_ms.p50"} {
				repeat.Metrics[metric] = float64(100*(1+i%5)) * (1 + 0.02*random.NormFloat64())
			}
		}))
	}
	return results
}

func BenchmarkSides(b *testing.B) {
	for _, points := range []int{20, 2000, 20_000} {
		b.Run(fmt.Sprint(points, "points"), func(b *testing.B) {
			baseline, candidate := largeSide(1, points), largeSide(2, points)
			b.ReportAllocs()
			for b.Loop() {
				judge(b, baseline, candidate, compare.Options{})
			}
		})
	}
}

func BenchmarkEncodeResult(b *testing.B) {
	result := judge(b, largeSide(1, 2000), largeSide(2, 2000), compare.Options{})
	for b.Loop() {
		if err := result.Encode(io.Discard); err != nil {
			b.Fatal(err)
		}
	}
}

func BenchmarkDecodeSide(b *testing.B) {
	var stored bytes.Buffer
	if err := largeSide(1, 2000).Encode(&stored); err != nil {
		b.Fatal(err)
	}
	b.SetBytes(int64(stored.Len()))
	b.ReportAllocs()
	for b.Loop() {
		if _, err := schema.Decode(stored.Bytes()); err != nil {
			b.Fatal(err)
		}
	}
}
