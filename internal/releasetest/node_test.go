package releasetest

import (
	"io"
	"net/http"
	"net/http/cookiejar"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/skiff/skiff/internal/lab/launch"
)

const (
	adminKey      = "admin-key-of-the-release-test-0123456789"
	clusterSecret = "cluster-secret-of-the-release-test-0123456789"
	// patience bounds a node's start, and each request.
	patience = 30 * time.Second
)

// node is a process that serves as a cluster of one. It runs from a binary, so that it can be of any checkout.
type node struct {
	// addresses has those of the ports "web", "plain", "metrics" and "peer".
	addresses map[string]string
	// browser keeps cookies, and follows no redirects.
	browser *http.Client
}

type answer struct {
	status    int
	mediaType string
	body      []byte
}

func startNode(t *testing.T, binary string) *node {
	n := &node{addresses: reserveAddresses(t), browser: newBrowser(t)}

	folder := t.TempDir()
	args := []string{
		"serve",
		"--data", filepath.Join(folder, "data"),
		"--listen", n.addresses["web"],
		"--plain-listen", n.addresses["plain"],
		"--metrics-listen", n.addresses["metrics"],
		"--peer-listen", n.addresses["peer"],
	}
	variables := []string{"SKIFF_ADMIN_KEY=" + adminKey, "SKIFF_SECRET=" + clusterSecret, "SKIFF_COMPAT=yourls,shlink,kutt"}
	logPath := filepath.Join(folder, "log")
	process, err := launch.Start(binary, args, variables, logPath)
	require.NoError(t, err)
	t.Cleanup(process.Kill)

	deadline := time.Now().Add(patience)
	for !n.isReady() {
		if !process.Running() || time.Now().After(deadline) {
			log, err := os.ReadFile(logPath)
			require.NoError(t, err)
			t.Fatalf("the node did not answer GET /-/ready with 200:\n%s", log)
		}
		time.Sleep(20 * time.Millisecond)
	}
	return n
}

func reserveAddresses(t *testing.T) map[string]string {
	ports, err := launch.ReservePorts(1)
	require.NoError(t, err)
	t.Cleanup(ports.Release)

	addresses := map[string]string{}
	for _, port := range []string{"web", "plain", "metrics", "peer"} {
		addresses[port], err = ports.Next()
		require.NoError(t, err)
	}
	return addresses
}

func newBrowser(t *testing.T) *http.Client {
	jar, err := cookiejar.New(nil)
	require.NoError(t, err)
	return &http.Client{
		Jar:           jar,
		Timeout:       patience,
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}
}

func (n *node) isReady() bool {
	response, err := n.browser.Get("http://" + n.addresses["web"] + "/-/ready")
	if err != nil {
		return false
	}
	defer response.Body.Close()
	return response.StatusCode == http.StatusOK
}

// send makes a request to one of the ports. A body is sent as a form.
func (n *node) send(t *testing.T, port, method, target, body string) answer {
	url := "http://" + n.addresses[port] + target
	request, err := http.NewRequestWithContext(t.Context(), method, url, strings.NewReader(body))
	require.NoError(t, err)
	if body != "" {
		request.Header.Set("Content-Type", "application/x-www-form-urlencoded")
	}

	response, err := n.browser.Do(request)
	require.NoError(t, err)
	defer response.Body.Close()
	content, err := io.ReadAll(response.Body)
	require.NoError(t, err)

	mediaType, _, _ := strings.Cut(response.Header.Get("Content-Type"), ";")
	return answer{status: response.StatusCode, mediaType: mediaType, body: content}
}

// get returns the body of a page that must be there.
func (n *node) get(t *testing.T, port, path string) []byte {
	got := n.send(t, port, http.MethodGet, path, "")
	require.Equal(t, http.StatusOK, got.status, "GET %s on the %s port", path, port)
	return got.body
}
