package schema

// A Shard marks a run as one process's share of a load applied from several.
type Shard struct {
	Group string `json:"group"`
	Index int    `json:"index"`
	Count int    `json:"count"`
}
