package visits

import "time"

// crowdingInterval is longer than the time between two sends of a node's tallies.
const crowdingInterval = 3 * time.Second

// machineMeter is a pace.MachineMeter.
type machineMeter interface {
	IsBusy() bool
}

// crowding finds out whether the whole machine is busy while visits keep coming, as when several nodes share it.
type crowding struct {
	startMeter func() machineMeter
	// wasCrowded is what the last whole interval has shown.
	wasCrowded bool

	// These are of the interval that is under way.
	started     time.Time
	machine     machineMeter
	lastBacklog int64
	hasRisen    bool
}

func newCrowding(startMeter func() machineMeter) *crowding {
	return &crowding{startMeter: startMeter, started: time.Now(), machine: startMeter()}
}

// isCrowded has to be called often, with the bytes of pending tallies. Only new visits make those rise.
func (c *crowding) isCrowded(backlog int64) bool {
	if backlog > c.lastBacklog {
		c.hasRisen = true
	}
	c.lastBacklog = backlog

	if time.Since(c.started) >= crowdingInterval {
		c.wasCrowded = c.hasRisen && c.machine.IsBusy()
		c.started = time.Now()
		c.machine = c.startMeter()
		c.hasRisen = false
	}
	return c.wasCrowded
}
