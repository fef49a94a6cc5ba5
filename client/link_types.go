package client

import (
	"net/url"
	"time"
)

// Visibility says who may open a link.
type Visibility string

// A public link opens for anybody. One for members opens for anyone who is signed in or has a key. A private one opens
// for its owner, its team, its allowed users and admins.
const (
	Public  Visibility = "public"
	Private Visibility = "private"
	Members Visibility = "members"
)

// Strategy says how an alias is derived.
type Strategy string

// The ways to derive an alias.
const (
	Random Strategy = "random"
	Hash   Strategy = "hash"
	UUID   Strategy = "uuid"
)

// NewLink asks for a link. Only OriginalURL is needed.
type NewLink struct {
	OriginalURL    string         `json:"original_url" doc:"The target, of up to 32 KiB." example:"https://example.com/a/long/address"`
	CustomAlias    string         `json:"custom_alias,omitempty" doc:"Up to 64 letters, digits, emoji, hyphens, underscores and dots, with slashes between its parts."`
	Strategy       Strategy       `json:"strategy,omitempty" enum:"random,hash,uuid" doc:"How the alias is derived; random unless there is a user_name."`
	UserName       string         `json:"user_name,omitempty" doc:"Any text, which the hash takes in after the URL."`
	ExpireDate     Optional[Date] `json:"expire_date,omitzero" nullable:"true" doc:"RFC 3339, or a date for the end of that day in UTC. Absent: the default life. Null: never."`
	Title          string         `json:"title,omitempty" doc:"Up to 512 characters."`
	Tags           []string       `json:"tags,omitempty" doc:"Up to 32, of up to 64 characters, without commas and vertical bars."`
	Visibility     Visibility     `json:"visibility,omitempty" enum:"public,private,members" doc:"A private link opens for its owner, its team, its allowed_users and admins. One for members opens for every user."`
	AllowedUsers   []string       `json:"allowed_users,omitempty" doc:"Up to 200 names. They make the link private."`
	Password       string         `json:"password,omitempty" writeOnly:"true" minLength:"1" doc:"What visitors must type."`
	MaxVisits      int64          `json:"max_visits,omitempty" minimum:"1" doc:"How often the link opens."`
	RedirectStatus int            `json:"redirect_status,omitempty" enum:"301,302,307,308" doc:"302 unless given."`
	ForwardQuery   bool           `json:"forward_query,omitempty" doc:"Adds the visitor's query to the target's."`
	Owner          string         `json:"owner,omitempty" doc:"For admins: the user who gets the link."`
	Domain         string         `json:"domain,omitempty" nullable:"true" doc:"A registered host. Absent or null: the default domain."`
	StartDate      Date           `json:"start_date,omitempty" nullable:"true" doc:"Before it, the link is not live. A date alone is the start of that day in UTC."`
	FallbackURL    string         `json:"fallback_url,omitempty" nullable:"true" doc:"Where the link leads while it is not live. A link that has one is not swept."`
	ForwardPath    bool           `json:"forward_path,omitempty" doc:"The link also serves the paths below its alias. The rest replaces {path} in the target, or else joins its path."`
	OverrideQuery  bool           `json:"override_query,omitempty" doc:"With forward_query, a visitor's parameter replaces the target's of the same name."`
	Rules          []Rule         `json:"rules,omitempty" doc:"Up to 50. The first whose conditions all hold wins."`
	Split          []Share        `json:"split,omitempty" doc:"Up to 10 targets, in place of original_url where no rule wins. A visitor keeps their draw."`
	Team           string         `json:"team,omitempty" nullable:"true" doc:"All its members manage the link."`
	UTM            UTM            `json:"utm,omitzero" doc:"Written into original_url, and into the targets of the rules and the split."`
}

// LinkChange is an edit. What is absent stays as it is.
type LinkChange struct {
	OriginalURL    Optional[string]     `json:"original_url,omitzero"`
	ExpireDate     Optional[Date]       `json:"expire_date,omitzero" nullable:"true" doc:"Null: never."`
	Title          Optional[string]     `json:"title,omitzero" nullable:"true"`
	Tags           Optional[[]string]   `json:"tags,omitzero" doc:"Replaces all the tags."`
	Visibility     Optional[Visibility] `json:"visibility,omitzero" enum:"public,private,members"`
	AllowedUsers   Optional[[]string]   `json:"allowed_users,omitzero" doc:"Replaces all the names. Any make the link private."`
	Password       Optional[string]     `json:"password,omitzero" nullable:"true" writeOnly:"true" minLength:"1" doc:"Null: none."`
	MaxVisits      Optional[int64]      `json:"max_visits,omitzero" nullable:"true" minimum:"1" doc:"Null: no limit. Visits that were used stay so."`
	RedirectStatus Optional[int]        `json:"redirect_status,omitzero" enum:"301,302,307,308"`
	ForwardQuery   Optional[bool]       `json:"forward_query,omitzero"`
	Owner          Optional[string]     `json:"owner,omitzero" doc:"For admins."`
	StartDate      Optional[Date]       `json:"start_date,omitzero" nullable:"true" doc:"Null: none."`
	FallbackURL    Optional[string]     `json:"fallback_url,omitzero" nullable:"true" doc:"Null: none."`
	ForwardPath    Optional[bool]       `json:"forward_path,omitzero"`
	OverrideQuery  Optional[bool]       `json:"override_query,omitzero"`
	Rules          Optional[[]Rule]     `json:"rules,omitzero" nullable:"true" doc:"Replaces all the rules."`
	Split          Optional[[]Share]    `json:"split,omitzero" nullable:"true" doc:"Replaces the whole split."`
	Team           Optional[string]     `json:"team,omitzero" nullable:"true" doc:"Null: none."`
	UTM            Optional[UTMChange]  `json:"utm,omitzero" doc:"Changes the values that it names, in every target but the fallback. Null removes all five."`
}

// Link is a stored link.
type Link struct {
	Alias          string     `json:"alias"`
	ShortURL       string     `json:"short_url"`
	OriginalURL    string     `json:"original_url"`
	CreationDate   time.Time  `json:"creation_date"`
	ExpireDate     *time.Time `json:"expire_date" doc:"Null: never."`
	Owner          string     `json:"owner" doc:"Empty for a link of the plain port or of a dataset."`
	Visits         int64      `json:"visits" doc:"Without those of bots, and up to 10 seconds behind."`
	Title          string     `json:"title"`
	Tags           []string   `json:"tags" nullable:"false"`
	Visibility     Visibility `json:"visibility" enum:"public,private,members"`
	AllowedUsers   []string   `json:"allowed_users" nullable:"false"`
	HasPassword    bool       `json:"has_password"`
	MaxVisits      *int64     `json:"max_visits" doc:"Null: no limit."`
	VisitsLeft     *int64     `json:"visits_left" doc:"Of max_visits, exactly."`
	RedirectStatus int        `json:"redirect_status"`
	ForwardQuery   bool       `json:"forward_query"`
	CustomAlias    string     `json:"custom_alias,omitempty" doc:"The alias again, if a user chose it."`
	Strategy       Strategy   `json:"strategy,omitempty" enum:"random,hash,uuid"`
	UserName       string     `json:"user_name,omitempty"`
	Domain         *string    `json:"domain" doc:"Null: the default domain."`
	StartDate      *time.Time `json:"start_date" doc:"Null: live from its creation."`
	FallbackURL    *string    `json:"fallback_url"`
	ForwardPath    bool       `json:"forward_path"`
	OverrideQuery  bool       `json:"override_query"`
	Rules          []Rule     `json:"rules" nullable:"false"`
	Split          []Share    `json:"split" nullable:"false"`
	Team           *string    `json:"team"`
	State          State      `json:"state" enum:"live,scheduled,expired,deleted" doc:"A link whose visits are used up has expired."`
	FormerAliases  []string   `json:"former_aliases" nullable:"false" doc:"Those that it had before a rename. They still lead to it."`
	DeletionDate   *time.Time `json:"deletion_date,omitempty" doc:"Only for a link in the bin."`
	TargetsHidden  bool       `json:"targets_hidden,omitempty" doc:"The link is protected and the key is a viewer's, so its targets are left out."`
	UTM            UTM        `json:"utm,omitzero" doc:"What original_url has. Absent if that is none."`
}

// LinkQuery picks a page of links. The zero LinkQuery picks the newest 50 of all that the key manages.
type LinkQuery struct {
	// Text has words, each of which must be somewhere in the alias, the target, the title or the tags.
	Text string
	// Tag picks only the links that have this tag, or all of several with commas between them.
	Tag string
	// Limit is the most links that the page may have.
	Limit int
	// Cursor is the Next of the page before, or empty for the first page.
	Cursor Cursor
	// Domain picks only the links of the domain with this host, which may be DefaultDomain. If that domain shares its
	// links, the page also has those of other users.
	Domain string
	// Owner and Team pick only the links of the user or the team with that name.
	Owner string
	Team  string
	State State
	Sort  Sort
}

// State says whether a link is served, and if not, why.
type State string

// The states of a link. A list has the deleted ones only if it asks for them.
const (
	Live      State = "live"
	Scheduled State = "scheduled"
	Expired   State = "expired"
	Deleted   State = "deleted"
)

// Sort is the order of a list.
type Sort string

// These put the newest link first, and the most visited.
const (
	ByCreation Sort = "created"
	ByVisits   Sort = "visits"
)

// LinkFilter picks links for an export or a change in bulk, as a LinkQuery does for a list. The zero LinkFilter picks all
// that the key sees.
type LinkFilter struct {
	Text   string   `json:"q,omitempty" query:"q" minLength:"1" doc:"Words to find in the alias, the target, the title or the tags, in any order and letter case. Or a short URL."`
	Tags   []string `json:"tag,omitempty" query:"tag,explode" doc:"A link must have them all."`
	Domain string   `json:"domain,omitempty" query:"domain" minLength:"1" doc:"A host, or default. If that domain shares its links, this also picks other users'."`
	Owner  string   `json:"owner,omitempty" query:"owner" minLength:"1" doc:"Only this user's."`
	Team   string   `json:"team,omitempty" query:"team" minLength:"1" doc:"Only this team's."`
	State  State    `json:"state,omitempty" query:"state" minLength:"1" doc:"live, scheduled, expired or deleted. Without it, all but the deleted."`
	Sort   Sort     `json:"sort,omitempty" query:"sort" doc:"created or visits. Only a list heeds it."`
}

// Query gives the filter as the parameters of a list.
func (f LinkFilter) Query() url.Values {
	query := url.Values{
		"q":      {f.Text},
		"tag":    f.Tags,
		"domain": {f.Domain},
		"owner":  {f.Owner},
		"team":   {f.Team},
		"state":  {string(f.State)},
		"sort":   {string(f.Sort)},
	}
	return withoutEmpty(query)
}

// LinkPage is one page of a list of links.
type LinkPage struct {
	Links []Link `json:"links" nullable:"false"`
	Next  Cursor `json:"next" nullable:"true" doc:"Null at the end. A search that ran out of time has it with few links, or none."`
}

// BatchResult is what became of one link of a batch.
type BatchResult struct {
	Status int      `json:"status" doc:"What a request for this link alone would have got."`
	Link   *Link    `json:"link,omitempty"`
	Error  *Problem `json:"error,omitempty"`
}

// BatchResults has a result for each link, in order.
type BatchResults struct {
	Results []BatchResult `json:"results" nullable:"false"`
}

// Stats is a link's visits. Only BotVisits includes those of bots.
type Stats struct {
	Visits    int64      `json:"visits"`
	BotVisits int64      `json:"bot_visits"`
	ByDay     []DayCount `json:"by_day" nullable:"false" doc:"The days with visits, in UTC and in order."`
	Referrers []Count    `json:"referrers" nullable:"false" doc:"By host. Like the next three, the largest come first, and they add up to visits."`
	Browsers  []Count    `json:"browsers" nullable:"false"`
	Systems   []Count    `json:"systems" nullable:"false"`
	Countries []Count    `json:"countries" nullable:"false"`
}

// DayCount is the visits of one day.
type DayCount struct {
	Day    string `json:"day" format:"date"`
	Visits int64  `json:"visits"`
}

// Count is the visits that share a name.
type Count struct {
	Name   string `json:"name"`
	Visits int64  `json:"visits"`
}
