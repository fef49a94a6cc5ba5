// Package pace keeps long work from holding up requests. Go lets a goroutine run for 10 ms at a time, and does not look
// at the network while every core is busy. So heavy work takes turns on half of the cores, and on a machine with one
// core it also rests.
package pace

import (
	"runtime"
	"time"
)

const (
	// timeSlice is how long the work may run between two rests.
	timeSlice = 500 * time.Microsecond
	rest      = 2 * time.Millisecond
)

// Pacer belongs to one piece of work. Its zero value is ready.
type Pacer struct {
	sliceStart time.Time
}

// Yield lets others run if the work has had its time slice. It is cheap enough to call for every few rows.
func (p *Pacer) Yield() {
	if p.sliceStart.IsZero() {
		p.sliceStart = time.Now()
		return
	}
	if time.Since(p.sliceStart) < timeSlice {
		return
	}
	if runtime.GOMAXPROCS(0) == 1 {
		time.Sleep(rest)
	}
	p.sliceStart = time.Now()
}

// Patient is a Pacer for work that may take many times as long while requests keep the only core busy. Its zero value is ready.
type Patient struct {
	sliceStart time.Time
}

// Yield is that of a Pacer, but leaves the work a twentieth of a core that is saturated.
func (p *Patient) Yield() {
	const restFactor = 19
	const longestRest = 100 * time.Millisecond
	if runtime.GOMAXPROCS(0) > 1 {
		return
	}
	if p.sliceStart.IsZero() {
		p.sliceStart = time.Now()
	}
	worked := time.Since(p.sliceStart)
	if worked < timeSlice {
		return
	}

	duringRest := StartCoreMeter()
	time.Sleep(rest)
	if duringRest.OnlyCoreIsSaturated() {
		time.Sleep(min(restFactor*worked, longestRest))
	}
	p.sliceStart = time.Now()
}
