package client

// UTM has the values of a target's parameters utm_source, utm_medium and so on. One that it lacks is empty.
type UTM struct {
	Source   string `json:"source,omitempty" example:"newsletter"`
	Medium   string `json:"medium,omitempty" example:"email"`
	Campaign string `json:"campaign,omitempty" example:"spring"`
	Term     string `json:"term,omitempty"`
	Content  string `json:"content,omitempty"`
}

// UTMChange is an edit of those values. One that is absent stays as it is, and one that is null or empty is removed.
type UTMChange struct {
	Source   Optional[string] `json:"source,omitzero" nullable:"true"`
	Medium   Optional[string] `json:"medium,omitzero" nullable:"true"`
	Campaign Optional[string] `json:"campaign,omitzero" nullable:"true"`
	Term     Optional[string] `json:"term,omitzero" nullable:"true"`
	Content  Optional[string] `json:"content,omitzero" nullable:"true"`
}
