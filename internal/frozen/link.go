package frozen

import "github.com/skiff/skiff/internal/link"

// Link is a link.Link.
type Link struct {
	// Alias is the link's link.Key, under its released name.
	Alias     string      `cbor:"1,keyasint"`
	URL       string      `cbor:"2,keyasint"`
	CreatedAt link.Time   `cbor:"3,keyasint"`
	ExpiresAt link.Time   `cbor:"4,keyasint"`
	Owner     link.UserID `cbor:"5,keyasint,omitempty"`
	// Special is link.Link.Rules, under its released name.
	Special *Rules `cbor:"6,keyasint,omitempty"`
}

// FromLink gives the form in which a link is stored and sent.
func FromLink(l link.Link) Link {
	return Link{
		Alias:     string(l.Key()),
		URL:       l.URL,
		CreatedAt: l.CreatedAt,
		ExpiresAt: l.ExpiresAt,
		Owner:     l.Owner,
		Special:   FromRules(l.Rules),
	}
}

// ToLink is the reverse of FromLink.
func (l Link) ToLink() link.Link {
	domain, alias := link.Key(l.Alias).Split()
	return link.Link{
		Domain:    domain,
		Alias:     alias,
		URL:       l.URL,
		CreatedAt: l.CreatedAt,
		ExpiresAt: l.ExpiresAt,
		Owner:     l.Owner,
		Rules:     l.Special.ToRules(),
	}
}

// Rules is a link.Rules.
type Rules struct {
	Private      bool              `cbor:"1,keyasint,omitempty"`
	Allowed      []link.UserID     `cbor:"2,keyasint,omitempty"`
	Password     link.PasswordHash `cbor:"3,keyasint,omitempty"`
	MaxVisits    int64             `cbor:"4,keyasint,omitempty"`
	Used         int64             `cbor:"5,keyasint,omitempty"`
	Status       int               `cbor:"6,keyasint,omitempty"`
	ForwardQuery bool              `cbor:"7,keyasint,omitempty"`
	// Routing is nil for a link that has none.
	Routing *Routing `cbor:"8,keyasint,omitempty"`

	ForMembers   bool        `cbor:"9,keyasint,omitempty"`
	Team         link.TeamID `cbor:"10,keyasint,omitempty"`
	LaterAliases []string    `cbor:"11,keyasint,omitempty"`
	Pointer      *Pointer    `cbor:"12,keyasint,omitempty"`
}

// Pointer is a link.Pointer.
type Pointer struct {
	To           link.Key    `cbor:"1,keyasint"`
	CreatedAt    link.Time   `cbor:"2,keyasint"`
	Owner        link.UserID `cbor:"3,keyasint,omitempty"`
	Team         link.TeamID `cbor:"4,keyasint,omitempty"`
	ForwardsPath bool        `cbor:"5,keyasint,omitempty"`
}

// FromRules gives the form in which rules are stored and sent. It gives nil for nil.
func FromRules(rules *link.Rules) *Rules {
	if rules == nil {
		return nil
	}
	return &Rules{
		Private:      rules.Private,
		Allowed:      rules.Allowed,
		Password:     rules.Password,
		MaxVisits:    rules.MaxVisits,
		Used:         rules.Used,
		Status:       rules.Status,
		ForwardQuery: rules.ForwardQuery,
		Routing:      fromRouting(rules.Routing),
		ForMembers:   rules.ForMembers,
		Team:         rules.Team,
		LaterAliases: rules.LaterAliases,
		Pointer:      (*Pointer)(rules.Pointer),
	}
}

// ToRules is the reverse of FromRules.
func (r *Rules) ToRules() *link.Rules {
	if r == nil {
		return nil
	}
	return &link.Rules{
		Private:      r.Private,
		Allowed:      r.Allowed,
		Password:     r.Password,
		MaxVisits:    r.MaxVisits,
		Used:         r.Used,
		Status:       r.Status,
		ForwardQuery: r.ForwardQuery,
		Routing:      r.Routing.toRouting(),
		ForMembers:   r.ForMembers,
		Team:         r.Team,
		LaterAliases: r.LaterAliases,
		Pointer:      (*link.Pointer)(r.Pointer),
	}
}

// Record is a link.Record. Its numbers go on from those of Link, because CBOR puts both into one map. The numbers from
// 20 to 29 belong to the commands that embed a Record.
type Record struct {
	Link
	Title     string        `cbor:"7,keyasint,omitempty"`
	Tags      []string      `cbor:"8,keyasint,omitempty"`
	Strategy  link.Strategy `cbor:"9,keyasint,omitempty"`
	Salt      string        `cbor:"10,keyasint,omitempty"`
	Visits    int64         `cbor:"11,keyasint,omitempty"`
	DeletedAt link.Time     `cbor:"12,keyasint,omitempty"`
}

// FromRecord gives the form in which a record is stored and sent.
func FromRecord(r link.Record) Record {
	return Record{
		Link:      FromLink(r.Link),
		Title:     r.Title,
		Tags:      r.Tags,
		Strategy:  r.Strategy,
		Salt:      r.Salt,
		Visits:    r.Visits,
		DeletedAt: r.DeletedAt,
	}
}

// ToRecord is the reverse of FromRecord.
func (r Record) ToRecord() link.Record {
	return link.Record{
		Link:      r.ToLink(),
		Title:     r.Title,
		Tags:      r.Tags,
		Strategy:  r.Strategy,
		Salt:      r.Salt,
		Visits:    r.Visits,
		DeletedAt: r.DeletedAt,
	}
}

// Change is a link.Change. It lacks the later aliases, as a rename is a command of its own.
type Change struct {
	URL          *string            `cbor:"1,keyasint,omitzero"`
	ExpiresAt    *link.Time         `cbor:"2,keyasint,omitzero"`
	Owner        *link.UserID       `cbor:"3,keyasint,omitzero"`
	Title        *string            `cbor:"4,keyasint,omitzero"`
	Tags         *[]string          `cbor:"5,keyasint,omitzero"`
	Private      *bool              `cbor:"6,keyasint,omitzero"`
	Allowed      *[]link.UserID     `cbor:"7,keyasint,omitzero"`
	Password     *link.PasswordHash `cbor:"8,keyasint,omitzero"`
	MaxVisits    *int64             `cbor:"9,keyasint,omitzero"`
	Status       *int               `cbor:"10,keyasint,omitzero"`
	ForwardQuery *bool              `cbor:"11,keyasint,omitzero"`
	Used         *int64             `cbor:"12,keyasint,omitzero"`
	// Routing is nil for a change that leaves all of it alone.
	Routing *RoutingChange `cbor:"13,keyasint,omitzero"`

	ForMembers *bool           `cbor:"14,keyasint,omitzero"`
	Team       *link.TeamID    `cbor:"15,keyasint,omitzero"`
	UTM        *link.UTMChange `cbor:"16,keyasint,omitzero"`
}

// FromChange gives the form in which a change is written to the log.
func FromChange(change link.Change) Change {
	return Change{
		URL:          change.URL,
		ExpiresAt:    change.ExpiresAt,
		Owner:        change.Owner,
		Title:        change.Title,
		Tags:         change.Tags,
		Private:      change.Private,
		Allowed:      change.Allowed,
		Password:     change.Password,
		MaxVisits:    change.MaxVisits,
		Status:       change.Status,
		ForwardQuery: change.ForwardQuery,
		Used:         change.Used,
		Routing:      fromRoutingChange(change.RoutingChange),
		ForMembers:   change.ForMembers,
		Team:         change.Team,
		UTM:          change.UTM,
	}
}

// ToChange is the reverse of FromChange.
func (c Change) ToChange() link.Change {
	return link.Change{
		URL:           c.URL,
		ExpiresAt:     c.ExpiresAt,
		Owner:         c.Owner,
		Title:         c.Title,
		Tags:          c.Tags,
		Private:       c.Private,
		Allowed:       c.Allowed,
		Password:      c.Password,
		MaxVisits:     c.MaxVisits,
		Status:        c.Status,
		ForwardQuery:  c.ForwardQuery,
		Used:          c.Used,
		RoutingChange: c.Routing.toRoutingChange(),
		ForMembers:    c.ForMembers,
		Team:          c.Team,
		UTM:           c.UTM,
	}
}
