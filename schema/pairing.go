package schema

// A Pairing ties a run to the one that it alternated with in a live A/B test.
// Repeats of the two runs that have the same point and round form a pair.
type Pairing struct {
	// ID is the candidate run's, in both runs.
	ID string `json:"id"`
	// MaxRounds is the most rounds that a point could have been given. The data
	// was looked at after every round, and the verdict must allow for that.
	MaxRounds int `json:"max_rounds"`
	// Policy is the one by which points were stopped and judged, if it was not the default.
	Policy *Policy `json:"policy,omitempty"`
}
