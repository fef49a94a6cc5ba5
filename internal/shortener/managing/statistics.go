package managing

import (
	"github.com/skiff/skiff/internal/shortener/usecase"
	"github.com/skiff/skiff/internal/visits/stats"
)

// Statistics is a link's visits. Only Bots counts those of bots. Each breakdown in Sources adds up to the link's
// Visits.
type Statistics struct {
	Link usecase.Detail
	Bots int64
	Days []stats.DayCount
	stats.Sources
}

// Statistics shows a link's visits.
func (r *Reader) Statistics(by usecase.Caller, ref usecase.Ref) (Statistics, error) {
	detail, found, err := r.read(by, ref, r.state.Links.LinkWithVisits)
	if err != nil {
		return Statistics{}, err
	}

	// Visits may have been added since the link was read, and the total has to match the breakdowns.
	summary := found.Visits
	detail.Visits = summary.Visits
	return Statistics{Link: detail, Bots: summary.Bots, Days: found.Days, Sources: rankSources(summary)}, nil
}

// rankSources orders each breakdown, and gives a name to the visits whose source is not known.
func rankSources(summary stats.Summary) stats.Sources {
	var known stats.Sources
	if summary.Sources != nil {
		known = *summary.Sources
	}
	if known.Imported > 0 {
		known.Referrers = append(known.Referrers, stats.Count{Name: "imported", Visits: known.Imported})
	}
	return stats.Sources{
		Referrers: known.Referrers.Ranked(summary.Visits, "direct"),
		Browsers:  known.Browsers.Ranked(summary.Visits, "unknown"),
		Systems:   known.Systems.Ranked(summary.Visits, "unknown"),
		Countries: known.Countries.Ranked(summary.Visits, "unknown"),
	}
}
