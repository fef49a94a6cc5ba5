package link

// State says whether a link is served, and if not, why.
type State string

// The states, as lists and their filters name them.
const (
	Live      State = "live"
	Scheduled State = "scheduled"
	// Expired includes a link whose visits are used up.
	Expired State = "expired"
	Deleted State = "deleted"
)

// StateAt gives the record's state at an instant.
func (r Record) StateAt(now Time) State {
	switch {
	case r.DeletedAt != 0:
		return Deleted
	case r.LiveAt(now):
		return Live
	case r.StartsAfter(now):
		return Scheduled
	default:
		return Expired
	}
}
