package link

// Change is an edit of a link. What is nil stays as it is.
type Change struct {
	URL          *string
	ExpiresAt    *Time
	Owner        *UserID
	Title        *string
	Tags         *[]string
	Private      *bool
	Allowed      *[]UserID
	Password     *PasswordHash
	MaxVisits    *int64
	Status       *int
	ForwardQuery *bool
	Used         *int64
	RoutingChange

	// ForMembers is turned off by a change that has Private without it, as the commands of the first release do.
	ForMembers   *bool
	Team         *TeamID
	LaterAliases *[]string
	// UTM is written into the targets, as the rest of the change leaves them.
	UTM *UTMChange
}

// RoutingChange is the part of a Change that is about a link's Routing.
type RoutingChange struct {
	StartsAt      *Time
	Fallback      *string
	ForwardPath   *bool
	OverrideQuery *bool
	Routes        *[]Route
	Split         *[]Share
}

// With gives the routing as the change leaves it.
func (r Routing) With(c RoutingChange) Routing {
	Assign(&r.StartsAt, c.StartsAt)
	Assign(&r.Fallback, c.Fallback)
	Assign(&r.ForwardPath, c.ForwardPath)
	Assign(&r.OverrideQuery, c.OverrideQuery)
	Assign(&r.Routes, c.Routes)
	Assign(&r.Split, c.Split)
	return r
}

// With gives the record as the change leaves it.
func (r Record) With(c Change) Record {
	Assign(&r.URL, c.URL)
	Assign(&r.ExpiresAt, c.ExpiresAt)
	Assign(&r.Owner, c.Owner)
	Assign(&r.Title, c.Title)
	Assign(&r.Tags, c.Tags)

	rules := r.RulesOrDefault()
	Assign(&rules.Private, c.Private)
	Assign(&rules.Allowed, c.Allowed)
	Assign(&rules.Password, c.Password)
	Assign(&rules.MaxVisits, c.MaxVisits)
	Assign(&rules.Status, c.Status)
	Assign(&rules.ForwardQuery, c.ForwardQuery)
	Assign(&rules.Used, c.Used)
	Assign(&rules.Team, c.Team)
	Assign(&rules.LaterAliases, c.LaterAliases)
	if c.Private != nil {
		rules.ForMembers = false
	}
	Assign(&rules.ForMembers, c.ForMembers)
	rules.Routing = rules.With(c.RoutingChange)
	if rules.MaxVisits == 0 {
		rules.Used = 0 // Visits are used up only under a limit.
	}
	r.SetRules(rules)

	if c.UTM != nil {
		r.Link = r.withUTM(*c.UTM)
	}
	return r
}

// Assign sets a field to a value, if there is one.
func Assign[T any](field, value *T) {
	if value != nil {
		*field = *value
	}
}
