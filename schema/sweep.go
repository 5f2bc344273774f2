package schema

// A Sweep is the load that a run was asked to apply, kept so that it can be applied again.
type Sweep struct {
	Seed uint64 `json:"seed"`
}
