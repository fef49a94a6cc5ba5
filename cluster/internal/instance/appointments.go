package instance

import (
	"context"
	"errors"
	"slices"
)

// ErrPassed means that the state machine is past an index already.
var ErrPassed = errors.New("the node is past that index")

// appointment is work that waits for the state machine to be at an index.
type appointment struct {
	index uint64
	work  func() error
	done  chan error
}

// At runs short work while the state machine is at exactly the index. Nothing is applied meanwhile.
//
// With it, nodes can look at the same state without an entry in the log. So checking an idle cluster writes nothing.
func (a *Applier) At(ctx context.Context, index uint64, work func() error) error {
	made := &appointment{index: index, work: work, done: make(chan error, 1)}
	a.applying.Lock()
	a.appointments = append(a.appointments, made)
	a.keepAppointments()
	a.applying.Unlock()

	select {
	case err := <-made.done:
		return err
	case <-ctx.Done():
	}

	a.applying.Lock()
	defer a.applying.Unlock()
	if len(made.done) > 0 {
		return <-made.done // It was kept at the last moment.
	}
	a.appointments = slices.DeleteFunc(a.appointments, func(other *appointment) bool { return other == made })
	return ctx.Err()
}

func (a *Applier) hasAppointmentAt(index uint64) bool {
	return slices.ContainsFunc(a.appointments, func(made *appointment) bool { return made.index == index })
}

// keepAppointments ends those that are due or overdue.
func (a *Applier) keepAppointments() {
	applied := a.machine.AppliedIndex()
	var later []*appointment
	for _, made := range a.appointments {
		switch {
		case made.index > applied:
			later = append(later, made)
		case made.index == applied:
			made.done <- made.work()
		default:
			made.done <- ErrPassed
		}
	}
	a.appointments = later
}
