package config

// Gate is the policy of a comparison.
type Gate struct{}
