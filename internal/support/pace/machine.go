package pace

import "github.com/prometheus/procfs"

// busyShare is the share of all the cores' time above which a machine counts as busy.
const busyShare = 0.8

// MachineMeter tells whether the machine's cores have been kept busy, by whichever processes, since the meter was started.
type MachineMeter struct {
	atStart procfs.CPUStat
}

// StartMachineMeter measures from now on. The kernel counts in hundredths of a second, so give it a second or more.
func StartMachineMeter() MachineMeter {
	return MachineMeter{atStart: machineTimes()}
}

// IsBusy is always false on a system without Linux's /proc.
func (m MachineMeter) IsBusy() bool {
	return wasBusyBetween(m.atStart, machineTimes())
}

func wasBusyBetween(before, after procfs.CPUStat) bool {
	worked := workIn(after) - workIn(before)
	idled := (after.Idle + after.Iowait) - (before.Idle + before.Iowait)
	return worked > busyShare*(worked+idled)
}

func workIn(times procfs.CPUStat) float64 {
	return times.User + times.System + times.IRQ + times.SoftIRQ
}

// machineTimes gives zeros if they can't be read.
func machineTimes() procfs.CPUStat {
	proc, err := procfs.NewDefaultFS()
	if err != nil {
		return procfs.CPUStat{}
	}
	stat, err := proc.Stat()
	if err != nil {
		return procfs.CPUStat{}
	}
	return stat.CPUTotal
}
