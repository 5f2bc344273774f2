package config

// Page is what an author adds to a report.
type Page struct{}
