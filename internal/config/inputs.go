package config

// An Input says how to read the files that match a pattern.
type Input struct{}
