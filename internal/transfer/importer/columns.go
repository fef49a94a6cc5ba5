package importer

import (
	"regexp"
	"slices"
	"strings"
)

// column is what a column means. Its text is the name by which --column knows that meaning.
type column string

const (
	// unknownColumn has no meaning. It is left out, and the user is told so.
	unknownColumn column = ""
	// ignoredColumn is left out without a word.
	ignoredColumn column = "ignore"

	aliasColumn          column = "alias"
	shortURLColumn       column = "short_url"
	extraShortURLsColumn column = "second_short_url" // more short URLs of the same link
	urlColumn            column = "url"              // the target
	titleColumn          column = "title"
	tagsColumn           column = "tags"
	createdColumn        column = "created"
	expiresColumn        column = "expires"
	visitsColumn         column = "visits"
	redirectStatusColumn column = "redirect_status"
	forwardQueryColumn   column = "forward_query"
	domainColumn         column = "domain" // the host of the short URL

	domainSettingsColumn column = "domain_settings"

	// These say when a link starts, and where else it leads.
	startsColumn        column = "starts"
	fallbackColumn      column = "fallback_url"
	forwardPathColumn   column = "forward_path"
	overrideQueryColumn column = "override_query"
	rulesColumn         column = "rules"
	splitColumn         column = "split"
	iosColumn           column = "ios"
	androidColumn       column = "android"
	desktopColumn       column = "desktop_url"
	geoColumn           column = "geo" // a target for each country

	// These are written into the link's targets.
	utmSourceColumn   column = "utm_source"
	utmMediumColumn   column = "utm_medium"
	utmCampaignColumn column = "utm_campaign"
	utmTermColumn     column = "utm_term"
	utmContentColumn  column = "utm_content"

	// These belong to the answers of one service's API.
	hasRulesColumn   column = "has_redirect_rules" // Shlink
	testEndColumn    column = "test_completed_at"  // Dub
	disabledAtColumn column = "disabled_at"        // Dub

	// These may limit who opens a link.
	visibilityColumn   column = "visibility"
	privateColumn      column = "private"
	publicColumn       column = "public"
	statusColumn       column = "status"
	bannedColumn       column = "banned"
	allowedUsersColumn column = "allowed_users"
	passwordColumn     column = "password"
	passwordHashColumn column = "password_hash"
	maxVisitsColumn    column = "max_visits"
	visitsUsedColumn   column = "visits_used"

	// These belong to Skiff's own exports.
	ownerColumn     column = "owner"
	teamColumn      column = "team"
	renamedToColumn column = "renamed_to"
	strategyColumn  column = "strategy"
	userNameColumn  column = "user_name"    // the salt of a hash alias
	exportColumn    column = "skiff_export" // the version of the export's format
)

// These headers of other services need more than a look in the table.
const (
	// golinkURLHeader shows that the targets may be golink's templates.
	golinkURLHeader = "long"
	// yourlsAliasHeader means the alias only beside yourlsURLHeader. Elsewhere it is a campaign's source.
	yourlsAliasHeader = "source"
	yourlsURLHeader   = "target"
	// kuttAliasHeader means the alias only beside kuttURLHeader. Elsewhere it may well be the target.
	kuttAliasHeader = "address"
	kuttURLHeader   = "target"
	// bitlyVisitsPrefix starts headers that go on with a period, such as "Engagements Max History (30 days)".
	bitlyVisitsPrefix = "engagementsmaxhistory"
)

// These headers have a meaning of last resort, which they get only if no other column has it.
const (
	// lastResortURLHeader otherwise means the short URL, as in Bitly's export.
	lastResortURLHeader = "link"
	// lastResortAliasHeader otherwise means nothing.
	lastResortAliasHeader = "name"
)

// otherHeaders has what Skiff, Shlink, YOURLS, Bitly, Dub, golink, Kutt, Rebrandly and people call each column, besides
// its own name. Every meaning has an entry, even one with no other names.
var otherHeaders = map[column][]string{
	aliasColumn: {
		"custom alias", "short code", "code", "keyword", "key", "slug", "short", "back half", "short name",
		"slashtag", yourlsAliasHeader,
	},
	shortURLColumn:       {"short link", "link", "bitlink", "shortened url"},
	extraShortURLsColumn: {"custom link", "custom links", "custom bitlink", "custom bitlinks"},
	urlColumn: {
		"original url", "long url", "long link", "target url", "destination", "destination url", "urls", "full url",
		golinkURLHeader, yourlsURLHeader,
	},
	titleColumn: nil,
	tagsColumn:  {"tag", "labels"},
	createdColumn: {
		"created at", "created on", "creation date", "date created", "created date", "creation time", "timestamp",
	},
	expiresColumn: {
		"expires at", "expires on", "expire date", "expiry", "expiry date", "expiration", "expiration date",
		"valid until", "expire in", "end date", "ends at", "ends on",
	},
	visitsColumn: {
		"clicks", "hits", "engagements", "views", "total clicks", "total visits", "visit count", "visits count",
		"click count",
	},
	redirectStatusColumn: nil,
	forwardQueryColumn:   nil,
	domainColumn: {
		"host", "hostname", "domain name", "short domain", "short host", "custom domain", "branded domain",
	},

	startsColumn: {
		"start", "start date", "start time", "start at", "starts at", "starts on", "begins", "begin date", "valid since",
		"valid from", "active from", "live from", "not before", "go live", "go live date", "launch date",
		"activation date",
	},
	fallbackColumn: {
		"fallback", "fallback link", "expired url", "expired link", "expired redirect", "expiry url", "expiration url",
		"url after expiry",
	},
	forwardPathColumn:   nil,
	overrideQueryColumn: nil,
	rulesColumn:         {"redirect rules"},
	splitColumn:         {"test variants"},
	iosColumn:           {"ios url"},
	androidColumn:       {"android url"},
	desktopColumn:       nil,
	geoColumn:           nil,

	domainSettingsColumn: nil,

	utmSourceColumn:   {"campaign source"},
	utmMediumColumn:   {"campaign medium"},
	utmCampaignColumn: nil,
	utmTermColumn:     {"campaign term"},
	utmContentColumn:  {"campaign content"},

	hasRulesColumn:   nil,
	testEndColumn:    nil,
	disabledAtColumn: nil,

	visibilityColumn:   {"access"},
	privateColumn:      {"is private"},
	publicColumn:       {"is public"},
	statusColumn:       nil,
	bannedColumn:       {"is banned"},
	allowedUsersColumn: nil,
	passwordColumn:     {"has password", "password protected", "protected"},
	passwordHashColumn: nil,
	maxVisitsColumn:    {"max clicks"},
	visitsUsedColumn:   nil,

	ownerColumn:     nil,
	teamColumn:      nil,
	renamedToColumn: nil,
	strategyColumn:  nil,
	userNameColumn:  nil,
	exportColumn:    nil,

	// Nobody needs to hear that these are left out.
	ignoredColumn: {"ip", "id", "link id", "last edit", "updated at", "archived"},
}

// columnsByHeader gives the meaning of each known header, by its normalised name.
var columnsByHeader = indexHeaders()

func indexHeaders() map[string]column {
	byHeader := map[string]column{}
	for meaning, headers := range otherHeaders {
		byHeader[normaliseHeader(string(meaning))] = meaning
		for _, header := range headers {
			byHeader[normaliseHeader(header)] = meaning
		}
	}
	return byHeader
}

// exportOnlyColumns mean something else, or nothing, in any file but Skiff's own export.
var exportOnlyColumns = []column{ownerColumn, teamColumn, renamedToColumn, strategyColumn, userNameColumn, domainSettingsColumn}

// apiOnlyColumns are known by their headers, and nobody has a reason to give another column their meaning.
var apiOnlyColumns = []column{hasRulesColumn, testEndColumn, disabledAtColumn}

// nestedColumns hold JSON. In a file of JSON they may be objects, or lists of objects.
var nestedColumns = []column{rulesColumn, splitColumn, geoColumn, domainSettingsColumn}

// mayRestrictLink matches the normalised header of an unknown column that may limit who opens a link, or until when.
// Leaving such a column out could make a link public, so the user has to say what it means.
var mayRestrictLink = regexp.MustCompile(strings.Join([]string{
	`pass|pwd|^pin(code)?$|secret`,                        // "Passcode", "PIN"
	`privat|public|protect|visib|access|allowed|restrict`, // "Visible to", "Access level"
	`hidden|active|abled|locked`,                          // "Disabled", "Is active"
	`expir|until|^end|valid`,                              // "End date", "Valid to"
	`limit|max`,                                           // "Click limit"
}, "|"))

// foreignPassword matches the normalised header of a column of passwords in some other languages. It is for the
// passwords of several words, which look like notes.
var foreignPassword = regexp.MustCompile(`kennw|contrase|senha|wachtwoord|lösenord|hasło|heslo|пароль|密码|パスワード`)

// describesLink matches the normalised header of an unknown column that only says something about a link. The cells of
// any other unknown column are looked at, before it is left out (unread.go).
var describesLink = regexp.MustCompile(strings.Join([]string{
	`^(notes?|comments?|remarks?|description|memo|name|label|image|icon|favicon|qrcode)$`,
	`^(campaign|channel|source|medium|category|folder|group|project|team|department|workspace|client|customer)(s|name)?$`,
	`^(owner|author|creator|createdby|user|username|email|contact)$`,
	`^(country|region|city|language)$`,
	`^(row|index|no|nr|number)$`,
	`^(uu|gu|user|owner|creator|domain|folder|project|workspace)id$`,
	`^(utm|updated|modified|last(updated|modified|edited|click|visit)|unique(click|visit))`,
}, "|"))

// idHeaders are left out without a word, but some services have the alias under them.
var idHeaders = []string{"id", "linkid"}

// restrictingColumns are the meanings that limit who opens a link, or until when.
var restrictingColumns = []column{
	expiresColumn, visibilityColumn, privateColumn, publicColumn, statusColumn, bannedColumn, allowedUsersColumn,
	passwordColumn, passwordHashColumn, maxVisitsColumn, visitsUsedColumn, startsColumn, disabledAtColumn,
}

// usualMeaning returns what a normalised name means among the others of its header, if the user says nothing.
func usualMeaning(name string, header []string) column {
	switch {
	case name == yourlsAliasHeader && !slices.Contains(header, yourlsURLHeader):
		return unknownColumn
	case name == kuttAliasHeader && slices.Contains(header, kuttURLHeader):
		return aliasColumn
	case strings.HasPrefix(name, bitlyVisitsPrefix):
		return visitsColumn
	default:
		return columnsByHeader[name]
	}
}
