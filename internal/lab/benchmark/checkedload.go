package benchmark

import (
	"context"
	"errors"
	"fmt"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/skiff/skiff/internal/lab/launch"
	"github.com/skiff/skiff/internal/lab/loadclient"
)

const checkedRequestTimeout = 6 * time.Second

// checkedLoad is a load of the project's own load client, which checks every answer as wrk can't. It goes to the plain
// ports, with 80% of the reads on 20% of the aliases.
type checkedLoad struct {
	// reads and inserts are weights.
	reads, inserts float64
	// perSecond is the rate that is offered. With zero, the load runs flat out.
	perSecond float64
	// except, if it is set, is a node that gets no requests.
	except *launch.Node
	// uniform spreads the reads evenly over the aliases instead.
	uniform bool
	// records, if it is set, keeps the reads to that many of the first records.
	records uint64
}

// run fails if any request does. If the context ends early, the report has what was done until then.
func (load checkedLoad) run(ctx context.Context, c *cluster, duration time.Duration) (loadclient.Report, error) {
	report, err := load.runDespiteFailures(ctx, c, duration)
	if err != nil {
		return loadclient.Report{}, err
	}
	if report.Failed > 0 {
		return loadclient.Report{}, fmt.Errorf("requests failed: %+v", report.Failures)
	}
	return report, nil
}

// runUntil keeps the load going until the wait returns.
func (load checkedLoad) runUntil(ctx context.Context, c *cluster, wait func() error) (loadclient.Report, error) {
	running, stop := context.WithCancel(ctx)
	var waiter errgroup.Group
	waiter.Go(func() error {
		defer stop()
		return wait()
	})

	report, loadErr := load.run(running, c, awaitTimeout)
	waitErr := waiter.Wait()
	if err := errors.Join(loadErr, waitErr); err != nil {
		return loadclient.Report{}, err
	}
	return report, nil
}

// runDespiteFailures leaves it to the caller to judge the failures in the report.
func (load checkedLoad) runDespiteFailures(
	ctx context.Context, c *cluster, duration time.Duration,
) (loadclient.Report, error) {
	var servers []string
	for _, node := range c.Nodes {
		if node != load.except {
			servers = append(servers, node.Plain)
		}
	}
	workload := loadclient.Workload{
		Servers:      servers,
		Records:      c.records,
		Reads:        load.reads,
		Inserts:      load.inserts,
		Distribution: loadclient.Hotspot,
		CheckAnswers: true,
	}
	insertedBefore := c.inserted
	if load.records > 0 {
		// The client's inserts go on from the records that it reads.
		workload.Records = load.records
		insertedBefore += c.records - load.records
	}
	if load.uniform {
		workload.Distribution = loadclient.Uniform
	}
	options := loadclient.Options{
		Threads:        connections,
		Rate:           load.perSecond,
		Duration:       duration,
		Timeout:        checkedRequestTimeout,
		InsertedBefore: insertedBefore,
		Progress:       func(loadclient.Interval) {},
	}
	report, err := loadclient.Run(ctx, workload, options)
	if err != nil {
		return loadclient.Report{}, err
	}
	c.inserted += uint64(report.Inserts.Count)
	return report, nil
}
