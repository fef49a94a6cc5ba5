// Package transfer is a node's side of imports and exports. An Importer checks and stores links that come from
// elsewhere, and an Exporter gives links in the same form, so that an export can be imported again.
//
// It knows nothing of files. The packages below internal/transfer read and write those.
package transfer

import (
	"context"
	"fmt"

	"github.com/skiff/skiff/client"
	"github.com/skiff/skiff/fsm"
	"github.com/skiff/skiff/internal/account/password"
	"github.com/skiff/skiff/internal/link"
	"github.com/skiff/skiff/internal/shortener/usecase"
)

// ImportConfig is what an Importer works with.
type ImportConfig struct {
	State     *usecase.State
	Versions  usecase.Versions
	Targets   *usecase.Targets
	Passwords *password.Hasher
	// Keep is how long a link that has an owner is kept after it expires.
	Keep    link.Lifetime
	Renamer Renamer
}

// Renamer gives a link the later aliases that an export lists for it.
type Renamer interface {
	RenameInTurn(ctx context.Context, by usecase.Caller, key link.Key, aliases []string) error
}

// Importer stores links that come from elsewhere.
type Importer struct {
	state     *usecase.State
	versions  usecase.Versions
	targets   *usecase.Targets
	passwords *password.Hasher
	keep      link.Lifetime
	renamer   Renamer
}

// NewImporter returns an Importer.
func NewImporter(config ImportConfig) *Importer {
	return &Importer{
		state:     config.State,
		versions:  config.Versions,
		targets:   config.Targets,
		passwords: config.Passwords,
		keep:      config.Keep,
		renamer:   config.Renamer,
	}
}

// Import stores links in order, and says what became of each. After an error some may be stored, and repeating the call
// is safe.
func (im *Importer) Import(
	ctx context.Context, by usecase.Caller, request client.ImportRequest,
) (client.ImportResult, error) {
	reader, err := newRowReader(im.state, im.targets, by, request)
	if err != nil {
		return client.ImportResult{}, err
	}
	tag, err := storedTag(request.Tag)
	if err != nil {
		return client.ImportResult{}, usecase.FieldError{Field: "tag", Err: err}
	}
	checked, err := reader.readAll(ctx, request.Links)
	if err != nil {
		return client.ImportResult{}, err
	}

	command := fsm.Import{
		By:         by.Credential,
		Rows:       checked.rows,
		Keep:       im.keep,
		Tag:        tag,
		Update:     request.Update,
		NoExpiries: request.NoExpiries,
		Renewable:  request.Source == client.FromExport,
	}
	command.KeepRenewals, err = im.keepRenewals(by, command)
	if err != nil {
		return client.ImportResult{}, err
	}
	command, otherOwners, err := im.fitOwnersToVersion(by, command)
	if err != nil {
		return client.ImportResult{}, err
	}

	var outcomes []fsm.Outcome
	if request.DryRun {
		outcomes, err = im.dryRun(ctx, by, command, request.MadeBefore)
	} else {
		outcomes, err = im.submit(ctx, by, command)
	}
	if err != nil {
		return client.ImportResult{}, err
	}
	noteOtherOwners(outcomes, otherOwners)
	var lostAliases []string
	if !request.DryRun {
		lostAliases, err = im.rename(ctx, by, request, checked, outcomes)
		if err != nil {
			return client.ImportResult{}, err
		}
	}

	result := client.ImportResult{
		Invalid:      checked.invalid,
		Aliases:      checked.aliases,
		UnknownUsers: reader.users.unknown,
		UnknownTeams: reader.teams.unknown,
		LostAliases:  lostAliases,
	}
	// A dry run has made the replica catch up, so that it knows the current version.
	if request.DryRun {
		result.ClusterVersion = im.state.Machine.ClusterVersion()
	}
	for i, outcome := range outcomes {
		addOutcome(&result, checked.positions[i], outcome)
	}
	return result, nil
}

// HashPassword makes the hash of a password in an uploaded file. It takes its turn among all the node's passwords.
func (im *Importer) HashPassword(ctx context.Context, text string) (link.PasswordHash, error) {
	return im.passwords.Hash(ctx, text)
}

// keepRenewals decides the KeepRenewals of an import. Only an update from an export needs it, as the links may have
// been renewed since the file was written.
//
// While the cluster's version is too low for it, such an import runs as it always has, unless it would undo a renewal.
// Then it is refused, with the names of the nodes that have to be upgraded first.
func (im *Importer) keepRenewals(by usecase.Caller, command fsm.Import) (bool, error) {
	if !command.Update || !command.Renewable {
		return false, nil
	}
	if err := im.state.CatchUp(); err != nil {
		return false, err
	}
	heldUp := im.versions.RequireVersion(fsm.KeepRenewalsVersion)
	if heldUp == nil {
		return true, nil
	}

	now := im.state.Now()
	for _, row := range command.Rows {
		stored, found, err := im.state.Replica.Link(row.Key())
		if err != nil {
			return false, err
		}
		if found && command.WouldUndoRenewal(row, stored, now) && by.Manages(stored) {
			return false, fmt.Errorf("the link %q was renewed after the file was written, and must be left alone: %w",
				row.Alias, heldUp)
		}
	}
	return false, nil
}

// storedTag checks the tag that an import adds to its links. It gives "" if there is none.
func storedTag(tag string) (string, error) {
	tags, err := link.StoredTags([]string{tag})
	if err != nil {
		return "", err
	}
	if len(tags) == 0 {
		return "", nil
	}
	return tags[0], nil
}

// addOutcome tells in a result what became of the link at that position of the request.
func addOutcome(result *client.ImportResult, position int, outcome fsm.Outcome) {
	// Differs is a flag that comes on top of another outcome.
	if outcome&fsm.Differs != 0 {
		result.DiffersAt = append(result.DiffersAt, position)
	}
	switch outcome &^ fsm.Differs {
	case fsm.Imported:
		result.Imported++
	case fsm.Updated:
		result.Updated++
	case fsm.Unchanged:
		result.Unchanged++
	case fsm.Expired:
		result.ExpiredAt = append(result.ExpiredAt, position)
	case fsm.Renewed:
		// A client of the first release knows only ExpiredAt, and must still account for every row.
		result.ExpiredAt = append(result.ExpiredAt, position)
		result.RenewedAt = append(result.RenewedAt, position)
	case fsm.Conflict:
		result.ConflictsAt = append(result.ConflictsAt, position)
	case fsm.OverQuota:
		refused := client.InvalidLink{Position: position, Reason: fsm.ErrOverQuota.Error()}
		result.Invalid = append(result.Invalid, refused)
	}
}
