package main

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/skiff/skiff/client"
	"github.com/skiff/skiff/internal/link"
	"github.com/skiff/skiff/internal/node/settings"
	"github.com/skiff/skiff/internal/visits/calendar"
)

// overviewRows is how many names each table of the overview has, unless --limit is given.
const overviewRows = 10

// The tables of the overview, after that of the days.
var (
	tablesOfLinks    = []client.Dimension{client.ByLink, client.ByTag}
	tablesOfOneLink  = []client.Dimension{client.ByTarget}
	tablesOfVisitors = []client.Dimension{
		client.ByChannel, client.ByCountry, client.ByDevice, client.ByUTMSource, client.ByUTMMedium, client.ByUTMCampaign,
	}
)

// analyticsCommand is `skiff analytics`.
type analyticsCommand struct {
	connection
	query client.AnalyticsQuery
	days  int
	json  bool
	csv   bool
}

func newAnalyticsCommand() *cobra.Command {
	c := &analyticsCommand{}
	command := &cobra.Command{
		Use:   "analytics",
		Short: "Show the visits of a range of dates, across links",
		Long: `Show the visits of the links that your key sees, for the last 30 days unless told otherwise.
Without --by it prints the days and the top links, tags, channels, countries, devices and UTM values.`,
		Example: "  skiff analytics --days 7 --tz America/Los_Angeles\n" +
			"  skiff analytics --tag spring --from 2031-03-01 --to 2031-03-31 --by channel --csv",
		Args: argsAsInUsage,
		RunE: func(command *cobra.Command, _ []string) error {
			return withAdvice(c.run(command))
		},
	}

	flags := command.Flags()
	flags.StringVar((*string)(&c.query.From), "from", "", "the first `date`, or a time in RFC 3339")
	flags.StringVar((*string)(&c.query.To), "to", "", "the last `date` or time; today unless given")
	flags.IntVar(&c.days, "days", 0, "the last `N` days, with today")
	command.MarkFlagsMutuallyExclusive("days", "from")
	command.MarkFlagsMutuallyExclusive("days", "to")
	flags.StringVar((*string)(&c.query.By), "by", "", "print only the `table` by hour, day, week, month, link, tag, domain, channel, "+
		"referrer, country, device, browser, system, utm_source, utm_medium, utm_campaign or target")
	flags.IntVar(&c.query.Limit, "limit", 0, "list up to `N` names in a table, and add up the rest")
	flags.StringVar(&c.query.Alias, "alias", "", "only the link with this `alias` or short URL")
	flags.Var((*tagsValue)(&c.query.Tags), "tag", "only links with all of these `tags`, with commas between them")
	flags.StringVar(&c.query.Domain, "domain", "", "only links on this `host`, or on default")
	flags.StringVar(&c.query.Owner, "owner", "", "only the links of this `user`")
	flags.StringVar(&c.query.Team, "team", "", "only the links of this `team`")
	flags.BoolVar(&c.csv, "csv", false, "print the table as CSV")
	// These describe one report, so no variable or settings file may set them.
	settings.MarkAsData(flags)

	flags.StringVar(&c.query.Zone, "tz", "UTC", "the IANA time `zone` that days are counted in")
	flags.BoolVar(&c.json, "json", false, "print the table as JSON")
	command.MarkFlagsMutuallyExclusive("csv", "json")
	c.addFlags(flags)
	return command
}

func (c *analyticsCommand) run(command *cobra.Command) error {
	if err := checkNotEmpty(command, "alias", "tag", "domain", "owner", "team"); err != nil {
		return err
	}
	if command.Flag("days").Changed {
		if err := c.setLastDays(); err != nil {
			return err
		}
	}
	api, err := c.newClient(electionRetry)
	if err != nil {
		return err
	}

	query := c.query
	query.By = cmp.Or(query.By, client.ByDay)
	if c.csv {
		file, err := api.AnalyticsCSV(command.Context(), query)
		if err != nil {
			return err
		}
		_, err = exportOutput(command).Write(file)
		return err
	}

	query.Compare = true
	result, err := api.Analytics(command.Context(), query)
	if err != nil {
		return err
	}
	if c.json {
		return printJSON(command, result)
	}
	printAnalyticsTotals(command, result, query.Zone)
	printAnalyticsRows(command, query.By, result)
	if c.query.By != "" || result.Visits == 0 {
		return nil
	}
	return c.printOverview(command, api)
}

func (c *analyticsCommand) setLastDays() error {
	if c.days < 1 {
		return errors.New("--days must be 1 or more")
	}
	zone, err := calendar.ZoneNamed(c.query.Zone)
	if err != nil {
		return fmt.Errorf("--tz %q: %w; write its IANA name, such as Europe/Berlin", c.query.Zone, err)
	}
	today := calendar.DateOf(link.At(time.Now()).Quarter(), zone).Start().UTC()
	c.query.From = client.Date(today.AddDate(0, 0, 1-c.days).Format(time.DateOnly))
	c.query.To = client.Date(today.Format(time.DateOnly))
	return nil
}

func (c *analyticsCommand) printOverview(command *cobra.Command, api *client.Client) error {
	first := tablesOfLinks
	if c.query.Alias != "" {
		first = tablesOfOneLink
	}
	query := c.query
	query.Limit = cmp.Or(query.Limit, overviewRows)
	for _, dimension := range slices.Concat(first, tablesOfVisitors) {
		query.By = dimension
		result, err := api.Analytics(command.Context(), query)
		if err != nil {
			return err
		}
		printAnalyticsRows(command, dimension, result)
	}
	return nil
}

func printAnalyticsTotals(command *cobra.Command, result client.Analytics, zone string) {
	const layout = "2006-01-02 15:04"
	lastMinute := result.End.Add(-time.Minute)
	printTable(command, [][]string{
		{"Range", fmt.Sprintf("%s to %s in %s", result.Start.Format(layout), lastMinute.Format(layout), zone)},
		{"Visits", strconv.FormatInt(result.Visits, 10)},
		{"The period before", formatNumberOr(result.PreviousVisits, "-")},
		{"Bots", strconv.FormatInt(result.BotVisits, 10)},
	})
	if result.CoarseVisits > 0 {
		printNotice(command, "For %d visits up to %s, only the day in UTC is known.", result.CoarseVisits, result.CoarseUntil)
	}
}

func printAnalyticsRows(command *cobra.Command, dimension client.Dimension, result client.Analytics) {
	if len(result.Rows) == 0 {
		return
	}
	header := []string{strings.ToUpper(string(dimension)), "VISITS"}
	if result.Rows[0].PreviousVisits != nil {
		header = append(header, "BEFORE")
	}

	rows := [][]string{header}
	for _, row := range result.Rows {
		cells := []string{row.Name, strconv.FormatInt(row.Visits, 10)}
		if row.PreviousVisits != nil {
			cells = append(cells, strconv.FormatInt(*row.PreviousVisits, 10))
		}
		rows = append(rows, cells)
	}
	printResult(command, "")
	printTable(command, rows)
}
