package dashboard

import (
	"slices"

	"github.com/skiff/skiff/client"
	"github.com/skiff/skiff/internal/link"
	"github.com/skiff/skiff/internal/shortener/managing"
)

// bulkAction is one thing that can be done to many links.
type bulkAction struct {
	Name  string
	Label string
	// Warning is shown with the preview.
	Warning string
	// done is its word in the result, as in "3 links deleted".
	done string
	kind managing.BulkAction
	// read puts what was typed into the request. It is nil for an action that asks for nothing.
	read func(input, *managing.BulkRequest) error
	// fields are those that a mistake can be shown beside.
	fields []string
}

var bulkActions = []bulkAction{
	{Name: "tag", Label: "Tag", done: "tagged", read: readRetagging, fields: []string{"add_tags", "remove_tags"}},
	{Name: "retarget", Label: "Retarget", done: "retargeted", read: readRetargeting, fields: []string{"original_url"}},
	{Name: "replace", Label: "Replace in targets", done: "changed", read: readReplacement, fields: []string{"from", "to"}},
	{Name: "end", Label: "Set an end", done: "changed", read: readEnd, fields: []string{"expire_date"}},
	{Name: "hand-over", Label: "Hand over", done: "handed over", read: readHandOver, fields: []string{"team", "owner"}},
	{
		Name:    "delete",
		Label:   "Delete",
		Warning: "They stop working at once, wherever they are printed, and wait in the bin.",
		done:    "deleted",
		kind:    managing.BulkDelete,
	},
	{Name: "restore", Label: "Restore", done: "restored", kind: managing.BulkRestore},
	{
		Name:    "purge",
		Label:   "Purge",
		Warning: "They are gone for good, with their visits, and anybody may take their aliases. This can't be undone.",
		done:    "purged",
		kind:    managing.BulkPurge,
	},
}

func bulkActionNamed(name string) (bulkAction, bool) {
	position := slices.IndexFunc(bulkActions, func(action bulkAction) bool { return action.Name == name })
	if position < 0 {
		return bulkAction{}, false
	}
	return bulkActions[position], true
}

// HasForm reports whether the action asks for anything.
func (a bulkAction) HasForm() bool {
	return a.read != nil
}

// editActions gives those that a list offers besides deleting.
func editActions() []bulkAction {
	return slices.DeleteFunc(slices.Clone(bulkActions), func(action bulkAction) bool { return !action.HasForm() })
}

func readRetagging(in input, request *managing.BulkRequest) error {
	request.AddTags = in.list("add_tags")
	request.RemoveTags = in.list("remove_tags")
	if len(request.AddTags) == 0 && len(request.RemoveTags) == 0 {
		return mistake("add_tags", "name a tag to add, or one to take off")
	}
	return nil
}

func readRetargeting(in input, request *managing.BulkRequest) error {
	request.Fields.URL = new(withScheme(in.text("original_url")))
	return nil
}

func readReplacement(in input, request *managing.BulkRequest) error {
	request.Replace = &client.Replacement{From: in.text("from"), To: in.text("to")}
	return nil
}

func readEnd(in input, request *managing.BulkRequest) error {
	if in.checked("never") {
		request.Fields.ExpiresAt = new(link.Never)
		return nil
	}
	end, err := in.instant("expire_date")
	request.Fields.ExpiresAt = &end
	return err
}

// noTeam is the choice that takes links out of their team. No team's name has brackets.
const noTeam = "(none)"

func readHandOver(in input, request *managing.BulkRequest) error {
	team, owner := in.text("team"), in.text("owner")
	if team == "" && owner == "" {
		return mistake("team", "choose who gets the links")
	}
	if owner != "" {
		request.Fields.Owner = &owner
	}
	if team == noTeam {
		request.Fields.Team = new("")
	} else if team != "" {
		request.Fields.Team = &team
	}
	return nil
}

// TeamField is the choice of the links' new team.
func (v bulkView) TeamField() field {
	choices := append(slices.Clone(v.Teams), choice{Value: noTeam, Label: "No team"})
	return v.Form.OptionalSelect("team", "Team", "As it is", choices)
}
