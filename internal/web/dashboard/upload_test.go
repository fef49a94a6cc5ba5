package dashboard_test

import (
	"bytes"
	"io"
	"mime/multipart"
	"net/http"
	"regexp"
	"slices"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/skiff/skiff/client"
	"github.com/skiff/skiff/internal/lab/testcluster"
)

var keptFileInput = regexp.MustCompile(`name="kept_file" value="(\w+)"`)

// keptFile gives the id of the file that a page offers to try again.
func keptFile(t *testing.T, page testcluster.Reply) string {
	t.Helper()
	match := keptFileInput.FindStringSubmatch(page.Body)
	require.NotNil(t, match, "the page has kept no file")
	return match[1]
}

// retry sends the form of an import with no file chosen, which a browser sends as an empty one without a name.
func (v visitor) retry(keptFile string, options ...string) testcluster.Reply {
	body := &bytes.Buffer{}
	form := multipart.NewWriter(body)
	_, err := form.CreateFormFile("file", "")
	require.NoError(v.t, err)
	require.NoError(v.t, form.WriteField("kept_file", keptFile))
	for pair := range slices.Chunk(options, 2) {
		require.NoError(v.t, form.WriteField(pair[0], pair[1]))
	}
	require.NoError(v.t, form.Close())
	return v.sendUpload(body, form.FormDataContentType())
}

func assertFileIsGone(t *testing.T, page testcluster.Reply) {
	t.Helper()
	assert.Equal(t, http.StatusGone, page.Status)
	assert.Regexp(t, `id="file-mistake".*15 minutes.*node.*Choose it again`, page.Body)
	assert.NotRegexp(t, keptFileInput, page.Body)
}

func TestUploadIsTriedAgainWithoutItsFile(t *testing.T) {
	n, ada := startWithAda(t)
	asked := ada.upload(ambiguousFile)
	assert.Contains(t, asked.Body, "links.csv")
	refused := ada.retry(keptFile(t, asked), "date_order", "dmy", "zone", "Nowhere")
	assert.Contains(t, refused.Body, `id="zone-mistake"`)
	tried := ada.retry(keptFile(t, refused), "date_order", "dmy", "dry_run", "yes")
	assert.Equal(t, "1 Imported", tally(tried))
	assert.Zero(t, n.Metric("skiff_links_stored"))

	done := ada.retry(keptFile(t, tried), "date_order", "dmy")
	assert.Equal(t, "1 Imported", tally(done))
	assert.Equal(t, "3 Apr 2090", linkOf(t, n, "menu").ExpireDate.Format("2 Jan 2006"))
	assert.NotRegexp(t, keptFileInput, done.Body)
	assertFileIsGone(t, ada.retry(keptFile(t, tried)))
}

func TestUploadWithConflictsIsKeptForAnUpdate(t *testing.T) {
	n, ada := startWithAda(t)
	ada.upload(goodFile)
	conflicting := ada.upload("alias,url\nmenu,https://example.com/dinner\n")
	assert.Equal(t, "1 Updated", tally(ada.retry(keptFile(t, conflicting), "on_conflict", "update")))
	assert.Equal(t, "https://example.com/dinner", n.Visit("menu").Body)
}

func TestChosenFileReplacesTheKeptOne(t *testing.T) {
	_, ada := startWithAda(t)
	first := keptFile(t, ada.upload(ambiguousFile))
	second := ada.upload(goodFile, "kept_file", first, "dry_run", "yes")
	assert.Equal(t, "2 Imported", tally(second))
	assertFileIsGone(t, ada.retry(first))
	assert.Contains(t, ada.retry("").Body, "Choose a file")
	assert.Equal(t, "2 Imported", tally(ada.retry(keptFile(t, second))))
}

func TestKeptFileServesOnlyItsUserOnItsNode(t *testing.T) {
	c := testcluster.Start(t, 2)
	n := c.Nodes[0]
	ada := signIn(t, n, "key="+n.AddUser(client.NewUser{Name: "ada"}))
	kept := keptFile(t, ada.upload(goodFile, "dry_run", "yes"))

	assertFileIsGone(t, signIn(t, n, "key="+admin).retry(kept))
	elsewhere := ada.at(c.Nodes[1]).retry(kept, "tag", "moved")
	assertFileIsGone(t, elsewhere)
	assert.Contains(t, elsewhere.Body, `value="moved"`, "the options stay")
	assert.Equal(t, "2 Imported", tally(ada.retry(kept)))
}

// stallUpload sends most of a good file. Finish sends the rest, and waits for the answer.
func (v visitor) stallUpload() (finish func()) {
	// That is more than a connection buffers, so once it is written, the node has begun to read.
	const sentFirst = 16 << 20
	body, contentType := uploadForm(v.t, goodFile+strings.Repeat(strings.Repeat(" ", 1023)+"\n", sentFirst>>10))
	reader, writer := io.Pipe()
	var sending sync.WaitGroup
	sending.Go(func() { assert.Equal(v.t, http.StatusOK, v.sendUpload(reader, contentType).Status) })
	_, err := io.CopyN(writer, body, sentFirst)
	require.NoError(v.t, err)

	return func() {
		_, err := io.Copy(writer, body)
		require.NoError(v.t, err)
		require.NoError(v.t, writer.Close())
		sending.Wait()
	}
}

func TestNodeReceivesTwoUploadsAtATime(t *testing.T) {
	_, ada := startWithAda(t)
	finishFirst := ada.stallUpload()
	assert.Equal(t, "2 Imported", tally(ada.upload(goodFile)), "one slow upload holds nobody up")
	finishSecond := ada.stallUpload()
	assert.Equal(t, http.StatusServiceUnavailable, ada.upload(goodFile).Status)
	finishFirst()
	finishSecond()
	assert.Equal(t, "2 Unchanged", tally(ada.upload(goodFile)))
}

// limitFileSize makes every write past that size fail in this process, as on a full disk, until the test ends.
func limitFileSize(t *testing.T, size uint64) {
	var usual syscall.Rlimit
	require.NoError(t, syscall.Getrlimit(syscall.RLIMIT_FSIZE, &usual))
	require.NoError(t, syscall.Setrlimit(syscall.RLIMIT_FSIZE, &syscall.Rlimit{Cur: size, Max: usual.Max}))
	t.Cleanup(func() { require.NoError(t, syscall.Setrlimit(syscall.RLIMIT_FSIZE, &usual)) })
}

func TestUploadThatTheDiskRefusesIsTheNodesFailure(t *testing.T) {
	// A run of the sorter is larger than that, and the node's own files are smaller.
	const room = 2 << 20
	files := map[string]string{
		"the file does not fit":   goodFile + strings.Repeat("\n", 2*room),
		"its report does not fit": goodFile + strings.Repeat("b,,\n", room/8),
	}
	for name, file := range files {
		t.Run(name, func(t *testing.T) {
			_, ada := startWithAda(t)
			limitFileSize(t, room)
			page := ada.upload(file, "tag", "moved")
			assert.Equal(t, http.StatusInternalServerError, page.Status)
			assert.Contains(t, page.Body, "its log has the cause")
			assert.Contains(t, page.Body, `value="moved"`, "the options stay")
			assert.Equal(t, "2 Imported", tally(ada.upload(goodFile)))
		})
	}
}

func TestUploadSaysInWhichZoneItReadsTimes(t *testing.T) {
	n, ada := startWithAda(t)
	assert.Contains(t, ada.get("import").Body, `name="zone" value="UTC"`)
	assert.Contains(t, ada.upload(campaignFile, "dry_run", "yes").Body, "were read in UTC.")

	page := ada.upload(campaignFile, "zone", "America/Los_Angeles")
	assert.Contains(t, page.Body, "were read in America/Los_Angeles.")
	assert.Equal(t, "2091-01-01T07:59:00Z", linkOf(t, n, "sale").ExpireDate.UTC().Format(time.RFC3339))
}
