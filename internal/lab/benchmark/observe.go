package benchmark

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"slices"
	"strconv"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/skiff/skiff/internal/lab/launch"
	"github.com/skiff/skiff/internal/support/notify"
)

const (
	kibibyte = 1 << 10
	mebibyte = 1 << 20

	memoryInterval = 100 * time.Millisecond
)

// httpClient follows no redirect.
var httpClient = &http.Client{
	Timeout:       10 * time.Second,
	CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
}

type answer struct {
	status         int
	location, body string
}

func get(ctx context.Context, address, path string) (answer, error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, "http://"+address+"/"+path, nil)
	if err != nil {
		return answer{}, err
	}
	response, err := httpClient.Do(request)
	if err != nil {
		return answer{}, err
	}
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	if err != nil {
		return answer{}, err
	}
	return answer{status: response.StatusCode, location: response.Header.Get("Location"), body: string(body)}, nil
}

// readings are lines of a name and a number, as in /metrics and in /proc.
type readings string

// sum adds up the numbers of the lines that have that name. A name without labels matches those with any.
func (r readings) sum(name string) float64 {
	var total float64
	for line := range strings.Lines(string(r)) {
		words := strings.Fields(line)
		if len(words) < 2 {
			continue
		}
		if words[0] == name || strings.HasPrefix(words[0], name+"{") {
			value, _ := strconv.ParseFloat(words[1], 64) // Both sources write only numbers that it can read.
			total += value
		}
	}
	return total
}

func getMetrics(ctx context.Context, address string) (readings, error) {
	page, err := get(ctx, address, "metrics")
	if err != nil {
		return "", err
	}
	return readings(page.body), nil
}

// scrape reads a node's metrics. If its process has ended, the error is one that ends a wait.
func scrape(ctx context.Context, node *launch.Node) (readings, error) {
	if err := node.Process.CheckRunning(); err != nil {
		return "", err
	}
	return getMetrics(ctx, node.Metrics)
}

// checkStatuses asks the node whether it gave that status often enough, because wrk does not tell statuses apart. The
// node counts from its start.
func checkStatuses(ctx context.Context, node *launch.Node, route string, status int, atLeast int64) error {
	metrics, err := scrape(ctx, node)
	if err != nil {
		return err
	}
	series := fmt.Sprintf(`skiff_http_request_duration_seconds_count{route="%s",status="%d"}`, route, status)
	count := metrics.sum(series)
	if int64(count) < atLeast {
		return fmt.Errorf("of %d answers, %.0f had the status %d", atLeast, count, status)
	}
	return nil
}

// readProc reads one of a process's files in /proc.
func readProc(processID int, file string) (readings, error) {
	text, err := os.ReadFile(fmt.Sprintf("/proc/%d/%s", processID, file))
	if err != nil {
		return "", err
	}
	return readings(text), nil
}

// memoryOf gives the MiB that a process has written to: Go's heap and SQLite's, without the files that it has mapped.
func memoryOf(processID int) float64 {
	status, err := readProc(processID, "status")
	if err != nil {
		return 0 // The process has ended.
	}
	return status.sum("RssAnon:") * kibibyte / mebibyte
}

// memoryWatch samples the memory of some processes in the background.
type memoryWatch struct {
	cancel context.CancelFunc
	peaks  chan []float64
}

func watchMemory(processIDs []int) memoryWatch {
	watching, cancel := context.WithCancel(context.Background())
	watch := memoryWatch{cancel: cancel, peaks: make(chan []float64)}
	go func() {
		peaks := make([]float64, len(processIDs))
		for {
			for i, id := range processIDs {
				peaks[i] = max(peaks[i], memoryOf(id))
			}
			if !notify.Pause(watching, memoryInterval) {
				watch.peaks <- peaks
				return
			}
		}
	}()
	return watch
}

// stop ends the watch, and returns the most MiB that any of the processes had.
func (w memoryWatch) stop() float64 {
	return slices.Max(w.stopForEach())
}

// stopForEach is like stop, but returns the most that each process had, in their order.
func (w memoryWatch) stopForEach() []float64 {
	w.cancel()
	return <-w.peaks
}

// repeatDuring runs the work, and meanwhile calls step at the interval until that fails. It returns once both have
// ended, with the errors of both.
func repeatDuring(work func() error, interval time.Duration, step func() error) error {
	working, finish := context.WithCancel(context.Background())
	var repeater errgroup.Group
	repeater.Go(func() error {
		for notify.Pause(working, interval) {
			if err := step(); err != nil {
				return err
			}
		}
		return nil
	})

	workErr := work()
	finish()
	stepErr := repeater.Wait()
	return errors.Join(workErr, stepErr)
}
