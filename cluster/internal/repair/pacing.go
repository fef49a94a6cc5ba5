package repair

import "time"

const (
	// calmRestFactor gives a check one two-hundredth of a core.
	calmRestFactor = 199
	// A small database is checked faster, so that a pass takes seconds. It then rests for longer before the next.
	linksPerRestFactor = 25_000
	// urgentRestFactor is for a check that somebody is waiting for.
	urgentRestFactor = 1
	// longestRest keeps one step that the machine has held up from stopping a pass.
	longestRest = 10 * time.Second
)

// pass is one run of a check over the whole database.
type pass struct {
	started time.Time
	worked  time.Duration
}

func beginPass() *pass {
	return &pass{started: time.Now()}
}

// restAfter gives the rest after one step, for a database with that many links.
func (p *pass) restAfter(step time.Duration, links int64, isUrgent bool) time.Duration {
	p.worked += step
	factor := min(max(links/linksPerRestFactor, urgentRestFactor), calmRestFactor)
	if isUrgent {
		factor = urgentRestFactor
	}
	return min(step*time.Duration(factor), longestRest)
}

// nextIsDue gives the time of the next pass, if there are at least interval between two.
func (p *pass) nextIsDue(interval time.Duration) time.Time {
	afterInterval := time.Now().Add(interval)
	afterRest := p.started.Add(p.worked * (calmRestFactor + 1))
	if afterRest.After(afterInterval) {
		return afterRest
	}
	return afterInterval
}
