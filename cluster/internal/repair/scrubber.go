package repair

import (
	"time"

	"github.com/prometheus/client_golang/prometheus"

	"github.com/skiff/skiff/internal/damage"
)

// Scrubber reads all that this node stores, from its start on and then again and again.
type Scrubber struct {
	Parts
	interval time.Duration
	lastPass prometheus.Gauge

	// Only Step uses these.
	due time.Time
	// hasSeenDamage means that the last pass has ended on a damaged database.
	hasSeenDamage bool
}

// NewScrubber takes the least time between two passes.
func NewScrubber(parts Parts, interval time.Duration) *Scrubber {
	lastPass := parts.newGauge("skiff_scrub_last_pass_timestamp_seconds",
		"When this node last finished reading all that it stores; 0 until then.")
	return &Scrubber{Parts: parts, interval: interval, lastPass: lastPass}
}

// Step makes a whole pass if one is due. It must be called at each tick, from one goroutine.
func (s *Scrubber) Step() {
	hasNewDamage := s.mustListDamage() && !s.hasSeenDamage
	isDue := hasNewDamage || time.Now().After(s.due)
	if !isDue {
		return
	}
	current := beginPass()
	err := s.scrub(current)
	s.due = current.nextIsDue(s.interval)
	s.hasSeenDamage = s.Node.IsDamaged()

	switch {
	case err == nil:
		s.lastPass.SetToCurrentTime()
	case !damage.Is(err) && !s.Node.Life.Ended():
		s.Node.Logger.Warn("could not finish checking the database", "error", err)
	}
}

// mustListDamage reports whether the operator needs to know all that is damaged, because the node has nobody to heal from.
func (s *Scrubber) mustListDamage() bool {
	return s.Node.IsDamaged() && !s.Node.IsUnfit()
}

func (s *Scrubber) scrub(current *pass) error {
	life := s.Node.Life
	stepBegan := time.Now()
	rest := func() error {
		life.Pause(current.restAfter(time.Since(stepBegan), s.Node.Machine.Links(), s.mustListDamage()))
		stepBegan = time.Now()
		return life.Context().Err()
	}
	if err := s.Node.Checks.Scrub(life.Context(), rest); err != nil {
		return err
	}
	return s.Node.Store.Scrub(rest)
}
