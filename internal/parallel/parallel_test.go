package parallel

import (
	"errors"
	"io"
	"testing"
)

func TestStreamKeepsOrderAndStopsAtAnError(t *testing.T) {
	for _, n := range []int{0, 1, 129, 5000} {
		next := 0
		err := Stream(n, func(i int) (int, error) { return i, nil }, func(i int) {
			if next++; i != next-1 {
				t.Fatalf("got %d as value %d", i, next-1)
			}
		})
		if err != nil || next != n {
			t.Errorf("%d of %d values, error %v", next, n, err)
		}
	}
	if err := Stream(10, func(int) (int, error) { return 0, io.EOF }, func(int) { t.Error("a failed value was used") }); !errors.Is(err, io.EOF) {
		t.Errorf("error = %v", err)
	}
}
