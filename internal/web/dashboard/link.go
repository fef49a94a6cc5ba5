package dashboard

import (
	"errors"

	"github.com/skiff/skiff/client"
	"github.com/skiff/skiff/internal/shortener/analytics"
	"github.com/skiff/skiff/internal/shortener/managing"
	"github.com/skiff/skiff/internal/shortener/usecase"
	"github.com/skiff/skiff/internal/support/lists"
	"github.com/skiff/skiff/internal/visits/stats"
)

const linkPath = "/-/link"

var linkPage = newPage[statisticsView]("link", "links")

// statisticsView is one link with its visits.
type statisticsView struct {
	Link linkView
	// Renewal is nil if the link has no use for one.
	Renewal *renewal
	Trial   trialView
	// History is nil for a visitor who only sees the link because its domain shares it.
	History *historyView
	Report  reportView

	// Bots and AllTime count since the link was made. They also have the sources that the report has lost.
	Bots    int64
	AllTime []card
}

func showLink(req *request) error {
	statistics, err := req.UseCases.Reader.Statistics(req.by, req.input.linkRef())
	if errors.Is(err, usecase.ErrNotFound) {
		return showDeletedLink(req)
	}
	if err != nil {
		return err
	}
	ref := statistics.Link.Ref()

	var past *historyView
	if req.by.SeesAll() || req.by.HasShareIn(statistics.Link.Link) {
		found, err := historyOf(req, ref)
		if err != nil {
			return err
		}
		past = &found
	}
	trial, err := trialOfSavedLink(req, ref)
	if err != nil {
		return err
	}
	shown := viewLink(req, statistics.Link)
	report := newReportView(req, reportSubject{path: linkPath, links: parametersOfLink(ref), cards: cardsOfOneLink})

	view := statisticsView{
		Link:    shown,
		Renewal: renewalOf(req, shown),
		Trial:   trial,
		History: past,
		Report:  report,
		Bots:    statistics.Bots,
	}
	if statistics.Link.Visits > report.Visits-report.Coarse {
		view.AllTime = cardsOfAllTime(statistics)
	}
	return linkPage.show(req, max(trial.Form.status, report.status), view)
}

func cardsOfAllTime(statistics managing.Statistics) []card {
	cardOf := func(dimension client.Dimension, title string, counts stats.Counts) card {
		rows := lists.Convert(counts, func(count stats.Count) cardRow {
			return cardRow{Row: analytics.Row{Name: count.Name, Visits: count.Visits}}
		})
		shown := min(len(rows), rowsPerCard)
		return card{Dimension: dimension, Title: title, Total: statistics.Link.Visits, First: rows[:shown], Rest: rows[shown:]}
	}
	return []card{
		cardOf(client.ByReferrer, "All referrers", statistics.Referrers),
		cardOf(client.ByCountry, "All countries", statistics.Countries),
		cardOf(client.ByBrowser, "All browsers", statistics.Browsers),
		cardOf(client.BySystem, "All systems", statistics.Systems),
	}
}
