package dashboard

import (
	"fmt"
	"hash/fnv"
	"net/http"
	"strings"

	"github.com/skiff/skiff/internal/shortener/managing"
)

var tagsPage = newPage[[]managing.TagCount]("tags", "links")

// hues is how many colours the style sheet has for tags.
const hues = 8

// hueOf gives a text the same colour on every page, whatever its letter case.
func hueOf(text string) string {
	hash := fnv.New32a()
	_, _ = hash.Write([]byte(strings.ToLower(text))) // A hash takes every write.
	return fmt.Sprint("hue-", hash.Sum32()%hues)
}

func showTags(req *request) error {
	tags, err := req.UseCases.Reader.Tags(req.ctx, req.by)
	if err != nil {
		return err
	}
	return tagsPage.show(req, http.StatusOK, tags)
}

// editTag renames a tag or takes it off. The result has an Undo, so it does not ask first.
func editTag(req *request) error {
	name := req.input.text("name")
	done := "retagged"
	if req.r.PostForm.Has("remove") {
		name = ""
		done = "untagged"
	} else if name == "" {
		return mistake("name", "type the tag's new name")
	}

	req.allowLongAnswer()
	result, err := req.UseCases.Bulks.RenameTag(req.ctx, req.by, req.input.text("tag"), name)
	if err != nil {
		return err
	}
	return showBulkResult(req, result, done, true)
}
