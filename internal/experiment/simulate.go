package experiment

import (
	"errors"
	"slices"
	"strings"

	"github.com/tokgate/tokgate/internal/simserver"
	"github.com/tokgate/tokgate/measure"
)

// Simulated is the URL of the built-in server. Its settings may follow: "sim:slots=4".
const Simulated = "sim:"

// Simulate starts the built-in server if the target names it, and points the
// target at it. Stop is to be called when the measurement is over.
func Simulate(target *measure.Target) (stop func(), err error) {
	if !slices.ContainsFunc(target.URLs, func(url string) bool { return strings.HasPrefix(url, Simulated) }) {
		return func() {}, nil
	}
	if len(target.URLs) > 1 {
		return nil, errors.New("the simulated server cannot be one of several replicas")
	}
	config, err := simserver.ParseConfig(strings.TrimPrefix(target.URLs[0], Simulated))
	if err != nil {
		return nil, err
	}
	server := simserver.InMemory(simserver.New(config))
	target.URLs, target.Dial = []string{simserver.URL}, server.Dial
	target.Simulated = "built-in batching server, no model (" + config.String() + ")"
	return server.Close, nil
}
