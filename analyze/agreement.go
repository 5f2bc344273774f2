package analyze

import (
	"math"

	"github.com/tokgate/tokgate/schema"
)

// An Agreement sets a latency by the client's clock beside the server's own figure, in milliseconds.
type Agreement struct {
	Labels schema.Labels `json:"labels"`
	// Metric is the client's.
	Metric string  `json:"metric"`
	Client float64 `json:"client"`
	Server float64 `json:"server"`
	// Within is the largest difference between the two in any one repeat.
	Within float64 `json:"within"`
}

// Agreements returns one for each point and mean latency that both clocks measured.
func (s *Set) Agreements() []Agreement {
	var agreements []Agreement
	for _, point := range s.points() {
		for _, pair := range [][2]string{
			{schema.TTFT + ".mean", schema.ServerTTFT + ".mean"},
			{schema.TPOT + ".mean", schema.ServerTPOT + ".mean"},
			{schema.E2E + ".mean", schema.ServerE2E + ".mean"},
		} {
			if agreement, ok := agreementOf(point, pair[0], pair[1]); ok {
				agreements = append(agreements, agreement)
			}
		}
	}
	return agreements
}

func agreementOf(point *schema.Point, clientMetric, serverMetric string) (Agreement, bool) {
	agreement, repeats := Agreement{Labels: point.Labels, Metric: clientMetric}, 0.0
	for i := range point.Repeats {
		metrics := point.Repeats[i].Metrics
		if server := metrics[serverMetric]; server > 0 && metrics[clientMetric] > 0 {
			client := metrics[clientMetric]
			agreement.Client, agreement.Server, repeats = agreement.Client+client, agreement.Server+server, repeats+1
			agreement.Within = max(agreement.Within, math.Abs(client-server))
		}
	}
	agreement.Client, agreement.Server = agreement.Client/max(repeats, 1), agreement.Server/max(repeats, 1)
	return agreement, repeats > 0
}
