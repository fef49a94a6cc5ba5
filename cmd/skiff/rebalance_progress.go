package main

import (
	"time"

	"github.com/schollz/progressbar/v3"
	"github.com/spf13/cobra"

	"github.com/skiff/skiff/client"
	"github.com/skiff/skiff/cluster/status"
)

// obstacleInterval is how often an obstacle that lasts is told again.
const obstacleInterval = time.Minute

// rebalanceProgress shows a line for each move as it begins, and a bar for each of its two long stages.
type rebalanceProgress struct {
	command *cobra.Command
	// move describes the move that was last announced, and stage is the stage of it that was last seen.
	move  string
	stage status.MoveStage
	// bar is nil outside the long stages.
	bar *progressbar.ProgressBar

	// obstacle is the one that was last told, at obstacleTime.
	obstacle     string
	obstacleTime time.Time
}

func newRebalanceProgress(command *cobra.Command) *rebalanceProgress {
	return &rebalanceProgress{command: command}
}

func (p *rebalanceProgress) show(rebalance client.Rebalance) {
	if len(rebalance.Moves) > 0 {
		p.showMove(rebalance.Moves[0])
	}
	if rebalance.Problem != "" {
		p.showObstacle(rebalance.Problem)
	}
}

func (p *rebalanceProgress) showMove(move client.Move) {
	description := describeMove(move)
	if description != p.move || move.Stage != p.stage {
		p.endBar()
		p.bar = p.newBar(move)
	}
	if description != p.move {
		printNotice(p.command, "Moving %s.", description)
	}
	p.move = description
	p.stage = move.Stage

	if p.bar != nil {
		// The total is an estimate, and a bar that has reached its total is gone for good.
		_ = p.bar.Set64(min(move.LinksDone, p.bar.GetMax64()-1))
	}
}

// newBar returns nil if the move's stage has nothing to count.
func (p *rebalanceProgress) newBar(move client.Move) *progressbar.ProgressBar {
	if move.Links == 0 {
		return nil
	}
	switch move.Stage {
	case status.Copying:
		return newProgressBar(p.command, "Copying to "+escapeLine(move.To), move.Links)
	case status.Cleaning:
		return newProgressBar(p.command, "Deleting from "+escapeLine(move.From), move.Links)
	default:
		return nil
	}
}

// showObstacle says what the command is waiting for. Polls are far too frequent to tell of each.
func (p *rebalanceProgress) showObstacle(obstacle string) {
	interval := time.Second
	if obstacle == p.obstacle {
		interval = obstacleInterval
	}
	if time.Since(p.obstacleTime) < interval {
		return
	}
	p.obstacle = obstacle
	p.obstacleTime = time.Now()

	if p.bar != nil {
		_ = p.bar.Clear()
	}
	printNotice(p.command, "Waiting: %s", obstacle)
}

func (p *rebalanceProgress) endBar() {
	if p.bar != nil {
		_ = p.bar.Finish()
		p.bar = nil
	}
}
