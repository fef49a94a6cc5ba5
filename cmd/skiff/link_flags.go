package main

import (
	"github.com/spf13/cobra"

	"github.com/skiff/skiff/client"
	"github.com/skiff/skiff/internal/link"
)

// linkFlags are the flags of `skiff link create` and `skiff link edit`.
type linkFlags struct {
	// Both commands have these.
	expires      string
	title        string
	tags         []string
	private      bool
	members      bool
	team         string
	allowedUsers []string
	maxVisits    int64
	status       int
	forwardQuery bool
	owner        string
	password     passwordFlags
	routing      routingFlags
	utm          utmFlags

	// Only create has these.
	domain   string
	alias    string
	strategy string
	userName string

	// Only edit has this.
	url string
}

func (f *linkFlags) addShared(command *cobra.Command) {
	flags := command.Flags()
	flags.StringVar(&f.expires, "expires", "",
		"`when` it ends: a date, a time in RFC 3339, a span such as 30d, or never")
	flags.StringVar(&f.title, "title", "", "`text` to know it by")
	flags.StringSliceVar(&f.tags, "tag", nil, "all its `tags`")
	flags.BoolVar(&f.private, "private", false,
		"open it only for its owner, its team, --allow and admins; --private=false makes it public")
	flags.BoolVar(&f.members, "members", false, "open it for anyone who is signed in or has a key")
	command.MarkFlagsMutuallyExclusive("private", "members")
	flags.StringVar(&f.team, "team", "", "the `team` whose members manage it; \"\" for none")
	flags.StringSliceVar(&f.allowedUsers, "allow", nil, "`users` who may open it, which makes it private")
	flags.Int64Var(&f.maxVisits, "max-visits", 0, "open it only `N` times; 0 for any number")
	flags.IntVar(&f.status, "status", 0, "redirect with this `status`: 301, 302, 307 or 308")
	flags.BoolVar(&f.forwardQuery, "forward-query", false, "add the visitor's query to the target's")
	flags.StringVar(&f.owner, "owner", "", "as an admin, give it to this `user`")
	f.password.addAsk(command)
	f.routing.addShared(command)
	f.utm.add(flags)
}

func (f *linkFlags) addForCreate(command *cobra.Command) {
	f.addShared(command)
	flags := command.Flags()
	flags.StringVar(&f.domain, "domain", "", "the registered `host` to make it on, in place of the default domain")
	flags.StringVar(&f.alias, "alias", "", "the `alias` to use")
	flags.StringVar(&f.strategy, "strategy", "", "derive the alias this `way`: random, hash or uuid")
	flags.StringVar(&f.userName, "user-name", "", "`text` that a hash takes in after the URL")
}

func (f *linkFlags) addForEdit(command *cobra.Command) {
	f.addShared(command)
	f.password.addRemove(command)
	f.routing.addRemove(command)
	command.Flags().StringVar(&f.url, "url", "", "the new `target`")
}

// newLink returns the link that the flags of a create ask for. It may read a password from standard input.
func (f *linkFlags) newLink(command *cobra.Command, target string) (client.NewLink, error) {
	expiry := f.expiryField(command)
	rules, err := f.routing.rulesField(command)
	if err != nil {
		return client.NewLink{}, err
	}
	split, err := f.routing.splitField(command)
	if err != nil {
		return client.NewLink{}, err
	}
	password, err := f.password.field(command)
	if err != nil {
		return client.NewLink{}, err
	}
	return client.NewLink{
		OriginalURL:    target,
		CustomAlias:    f.alias,
		Strategy:       client.Strategy(f.strategy),
		UserName:       f.userName,
		ExpireDate:     expiry,
		Title:          f.title,
		Tags:           f.tags,
		Visibility:     valueOrZero(f.visibilityField(command)),
		AllowedUsers:   f.allowedUsers,
		Password:       valueOrZero(password),
		MaxVisits:      f.maxVisits,
		RedirectStatus: f.status,
		ForwardQuery:   f.forwardQuery,
		Owner:          f.owner,
		Domain:         f.domain,
		StartDate:      dateOrSpan(f.routing.starts),
		FallbackURL:    f.routing.fallback,
		ForwardPath:    f.routing.forwardPath,
		OverrideQuery:  f.routing.overrideQuery,
		Rules:          valueOrZero(rules),
		Split:          valueOrZero(split),
		Team:           f.team,
		UTM:            client.UTM(f.utm),
	}, nil
}

// change returns the edit that the given flags ask for. It may read a password from standard input.
func (f *linkFlags) change(command *cobra.Command) (client.LinkChange, error) {
	expiry := f.expiryField(command)
	rules, err := f.routing.rulesField(command)
	if err != nil {
		return client.LinkChange{}, err
	}
	split, err := f.routing.splitField(command)
	if err != nil {
		return client.LinkChange{}, err
	}
	password, err := f.password.field(command)
	if err != nil {
		return client.LinkChange{}, err
	}
	return client.LinkChange{
		OriginalURL:    ifGiven(command, "url", f.url),
		ExpireDate:     expiry,
		Title:          ifGiven(command, "title", f.title),
		Tags:           ifGiven(command, "tag", f.tags),
		Visibility:     f.visibilityField(command),
		AllowedUsers:   ifGiven(command, "allow", f.allowedUsers),
		Password:       password,
		MaxVisits:      ifGivenOrNull(command, "max-visits", f.maxVisits),
		RedirectStatus: ifGiven(command, "status", f.status),
		ForwardQuery:   ifGiven(command, "forward-query", f.forwardQuery),
		Owner:          ifGiven(command, "owner", f.owner),
		StartDate:      ifGivenOrNull(command, "starts", dateOrSpan(f.routing.starts)),
		FallbackURL:    ifGivenOrNull(command, "fallback", f.routing.fallback),
		ForwardPath:    ifGiven(command, "forward-path", f.routing.forwardPath),
		OverrideQuery:  ifGiven(command, "override-query", f.routing.overrideQuery),
		Rules:          rules,
		Split:          split,
		Team:           ifGivenOrNull(command, "team", f.team),
		UTM:            f.utm.changeField(command),
	}, nil
}

// expiryField reads --expires. The API takes only a date or null, so a span such as 30d is counted from now here.
func (f *linkFlags) expiryField(command *cobra.Command) client.Optional[client.Date] {
	var lifetime link.Lifetime
	err := lifetime.Set(f.expires)
	if err == nil && lifetime == link.Forever {
		return client.Null[client.Date]()
	}
	return ifGiven(command, "expires", dateOrSpan(f.expires))
}

func (f *linkFlags) visibilityField(command *cobra.Command) client.Optional[client.Visibility] {
	switch {
	case f.private:
		return client.Set(client.Private)
	case f.members:
		return client.Set(client.Members)
	case command.Flag("members").Changed:
		return client.Set(client.Public)
	default:
		return ifGiven(command, "private", client.Public)
	}
}
