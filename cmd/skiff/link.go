package main

import (
	"cmp"
	"errors"
	"fmt"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	"github.com/google/renameio/v2"
	"github.com/spf13/cobra"

	"github.com/skiff/skiff/client"
	"github.com/skiff/skiff/internal/link"
)

func newLinkCommand() *cobra.Command {
	r := &resource{}
	return r.group("link", "Make, find, change and delete links",
		newLinkCreateCommand(r), newLinkListCommand(r), newLinkEditCommand(r),
		subcommand(r, "show ALIAS", "Show a link; here and below, its short URL will do too",
			func(s session) (client.Link, error) { return s.api.Link(s, s.args[0]) }, showLink),
		removal(r, "delete ALIAS", "Delete a link and its statistics", "Deleted", (*client.Client).DeleteLink),
		subcommand(r, "stats ALIAS", "Show a link's visits", func(s session) (client.Stats, error) { return s.api.Stats(s, s.args[0]) }, showStats),
		subcommand(r, "qr ALIAS FILE", "Write a link's QR code to a .png or .svg file", writeQRCode,
			func(command *cobra.Command, m client.Message) { result(command, "%s", m.Message) }))
}

// linkFlags are those of both create and edit.
type linkFlags struct {
	url, expires, title, owner string
	tags, allowed              []string
	private, forwardQuery      bool
	maxVisits                  int64
	status                     int
	password                   passwordFlags
}

func (f *linkFlags) add(command *cobra.Command, editing bool) {
	flags := command.Flags()
	flags.StringVar(&f.expires, "expires", "", "`when` it ends: a date, a time in RFC 3339, a span such as 30d, or never")
	flags.StringVar(&f.title, "title", "", "`text` to know it by")
	flags.StringSliceVar(&f.tags, "tag", nil, "all its `tags`")
	flags.BoolVar(&f.private, "private", false, "open it only for its owner, --allow and admins; --private=false makes it public")
	flags.StringSliceVar(&f.allowed, "allow", nil, "`users` who may open it, which makes it private")
	flags.Int64Var(&f.maxVisits, "max-visits", 0, "open it only `N` times; 0 for any number")
	flags.IntVar(&f.status, "status", 0, "redirect with this `status`: 301, 302, 307 or 308")
	flags.BoolVar(&f.forwardQuery, "forward-query", false, "add the visitor's query to the target's")
	flags.StringVar(&f.owner, "owner", "", "as an admin, give it to this `user`")
	f.password.add(command, editing)
}

func (f *linkFlags) change(s session) (change client.LinkChange, err error) {
	visibility := client.Public
	if f.private {
		visibility = client.Private
	}
	change = client.LinkChange{
		Title: ifGiven(s, "title", f.title), Tags: ifGiven(s, "tag", f.tags), Owner: ifGiven(s, "owner", f.owner),
		Visibility: ifGiven(s, "private", visibility), AllowedUsers: ifGiven(s, "allow", f.allowed),
		MaxVisits: ifGiven(s, "max-visits", f.maxVisits), RedirectStatus: ifGiven(s, "status", f.status),
		ForwardQuery: ifGiven(s, "forward-query", f.forwardQuery), ExpireDate: ifGiven(s, "expires", client.Date(f.expires)),
	}
	if !change.MaxVisits.IsZero() && f.maxVisits == 0 {
		change.MaxVisits = client.Null[int64]()
	}
	switch life := link.Lifetime(0); {
	case life.Set(f.expires) != nil: // A date, which the server reads.
	case life == link.Forever:
		change.ExpireDate = client.Null[client.Date]()
	default:
		change.ExpireDate = client.Set(client.At(time.Now().Add(time.Duration(life))))
	}
	change.Password, err = f.password.read(s)
	return change, err
}

func newLinkCreateCommand(r *resource) *cobra.Command {
	var f linkFlags
	var asked client.NewLink
	command := subcommand(r, "create URL", "Make a link, and print its short URL", func(s session) (client.Link, error) {
		change, err := f.change(s)
		if err != nil {
			return client.Link{}, err
		}
		asked.OriginalURL, asked.ExpireDate, asked.Title, asked.Tags, asked.Owner = s.args[0], change.ExpireDate, f.title, f.tags, f.owner
		asked.Visibility, asked.AllowedUsers, asked.Password = valueOf(change.Visibility), f.allowed, valueOf(change.Password)
		asked.MaxVisits, asked.RedirectStatus, asked.ForwardQuery = f.maxVisits, f.status, f.forwardQuery
		return s.api.CreateLink(s, asked)
	}, func(command *cobra.Command, made client.Link) { result(command, "%s", made.ShortURL) })
	command.Example = "  skiff link create https://example.com/menu --alias menu --expires 30d"
	f.add(command, false)
	command.Flags().StringVar(&asked.CustomAlias, "alias", "", "the `alias` to use")
	command.Flags().StringVar((*string)(&asked.Strategy), "strategy", "", "derive the alias this `way`: random, hash or uuid")
	command.Flags().StringVar(&asked.UserName, "user-name", "", "`text` that a hash takes in after the URL")
	return command
}

func newLinkEditCommand(r *resource) *cobra.Command {
	var f linkFlags
	command := subcommand(r, "edit ALIAS", "Change or renew a link", func(s session) (client.Link, error) {
		change, err := f.change(s)
		if change.OriginalURL = ifGiven(s, "url", f.url); err != nil {
			return client.Link{}, err
		}
		return s.api.EditLink(s, s.args[0], change)
	}, showLink)
	f.add(command, true)
	command.Flags().StringVar(&f.url, "url", "", "the new `target`")
	return command
}

func newLinkListCommand(r *resource) *cobra.Command {
	const largestPage = 1000
	var query client.LinkQuery
	var limit int
	command := subcommand(r, "list [TEXT]", "List the newest links, or those that contain the text", func(s session) (all client.LinkPage, _ error) {
		if limit < 1 {
			return all, errors.New("--limit must be 1 or more")
		}
		all.Links, query.Text = []client.Link{}, strings.Join(s.args, "")
		for more := true; more; more = all.Next != "" && len(all.Links) < limit {
			query.Limit = min(largestPage, limit-len(all.Links))
			page, err := s.api.Links(s, query)
			if err != nil {
				return all, err
			}
			all.Links, all.Next, query.Cursor = append(all.Links, page.Links...), page.Next, page.Next
		}
		return all, nil
	}, showLinks)
	command.Flags().StringVar(&query.Tag, "tag", "", "only links with this `tag`")
	command.Flags().IntVar(&limit, "limit", 50, "show up to `N` links")
	command.Flags().StringVar((*string)(&query.Cursor), "cursor", "", "go on from this `cursor` of an earlier list")
	return command
}

func writeQRCode(s session) (client.Message, error) {
	path := s.args[1]
	format := client.ImageFormat(strings.ToLower(strings.TrimPrefix(filepath.Ext(path), ".")))
	if format != client.PNG && format != client.SVG {
		return client.Message{}, fmt.Errorf("%s: the name must end in .png or .svg", path)
	}
	image, err := s.api.QRCode(s, s.args[0], format)
	if err == nil {
		err = renameio.WriteFile(path, image, 0o644)
	}
	return client.Message{Message: "Wrote " + path + "."}, err
}

func showLinks(command *cobra.Command, page client.LinkPage) {
	rows := [][]string{{"ALIAS", "VISITS", "EXPIRES", "OWNER", "TARGET"}}
	for _, l := range page.Links {
		rows = append(rows, []string{l.Alias, fmt.Sprint(l.Visits), timeOr(l.ExpireDate, "never"), cmp.Or(l.Owner, "-"), l.OriginalURL})
	}
	if table(command, rows); page.Next != "" {
		tell(command, "There may be more: raise --limit, or go on with --cursor %s", page.Next)
	}
}

func showLink(command *cobra.Command, l client.Link) {
	rows := [][]string{{"Short URL", l.ShortURL}, {"Target", l.OriginalURL}}
	for _, row := range [][]string{
		{"Title", l.Title}, {"Tags", strings.Join(l.Tags, ", ")}, {"Owner", l.Owner},
		{"Created", timeOr(&l.CreationDate, "")}, {"Expires", timeOr(l.ExpireDate, "never")},
		{"Visits", fmt.Sprint(l.Visits)}, {"Visits left", numberOr(l.VisitsLeft, "")},
		{"Visibility", string(l.Visibility)}, {"Allowed", strings.Join(l.AllowedUsers, ", ")}, {"Password", yesOrBlank(l.HasPassword)},
		{"Status", strconv.Itoa(l.RedirectStatus)}, {"Forwards query", yesOrBlank(l.ForwardQuery)},
	} {
		if row[1] != "" {
			rows = append(rows, row)
		}
	}
	table(command, rows)
}

func yesOrBlank(yes bool) string {
	if yes {
		return "yes"
	}
	return ""
}

func showStats(command *cobra.Command, stats client.Stats) {
	rows := [][]string{{"Visits", "", fmt.Sprint(stats.Visits)}, {"Bots", "", fmt.Sprint(stats.BotVisits)}}
	for _, day := range stats.ByDay {
		rows = append(rows, []string{"Day", day.Day, fmt.Sprint(day.Visits)})
	}
	for i, counts := range [][]client.Count{stats.Referrers, stats.Browsers, stats.Systems, stats.Countries} {
		for _, count := range counts {
			rows = append(rows, []string{[]string{"Referrer", "Browser", "System", "Country"}[i], count.Name, fmt.Sprint(count.Visits)})
		}
	}
	table(command, rows)
}
