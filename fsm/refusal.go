package fsm

import (
	"errors"
	"fmt"

	"github.com/skiff/skiff/internal/account"
	"github.com/skiff/skiff/internal/domain"
	"github.com/skiff/skiff/internal/link"
	"github.com/skiff/skiff/internal/shard/directory"
	"github.com/skiff/skiff/internal/webhook"
)

// Refusal is an outcome that every replica reaches alike. What is refused has changed nothing.
type Refusal uint8

// The numbers are stored in the database, so none ever gets another meaning.
const (
	notRefused Refusal = 0

	ErrSuperseded           Refusal = 1
	ErrKeyRefused           Refusal = 2
	ErrForbidden            Refusal = 3
	ErrNoLink               Refusal = 4
	ErrNoUser               Refusal = 5
	ErrNoKey                Refusal = 6
	ErrAliasTaken           Refusal = 7
	ErrNameTaken            Refusal = 8
	ErrOverQuota            Refusal = 9
	ErrIdempotencyKeyReused Refusal = 10
	ErrLastAdmin            Refusal = 11
	ErrOwnAccount           Refusal = 12
	ErrTooManyKeys          Refusal = 13
	ErrKeyMade              Refusal = 14
	ErrVersionTooLow        Refusal = 15
	ErrNoDomain             Refusal = 16
	ErrHostTaken            Refusal = 17
	ErrDomainHasLinks       Refusal = 18
	ErrDefaultDomain        Refusal = 19
	ErrTooManyDomains       Refusal = 20
	ErrPathTaken            Refusal = 21

	// These only occur in a cluster that has added a shard.
	ErrNotMine       Refusal = 22
	ErrQuotaUnpaid   Refusal = 23
	ErrKeyNotBound   Refusal = 24
	ErrStaleStep     Refusal = 25
	ErrWrongPhase    Refusal = 26
	ErrNoShard       Refusal = 27
	ErrShardExists   Refusal = 28
	ErrTooManyShards Refusal = 29
	ErrMovesHeld     Refusal = 30
	ErrStaleSurvivor Refusal = 31
	ErrDomainClosed  Refusal = 32

	ErrNoTeam         Refusal = 33
	ErrTooManyTeams   Refusal = 34
	ErrInTooManyTeams Refusal = 35
	ErrTeamHasDomain  Refusal = 36
	ErrNotInTeam      Refusal = 37
	ErrDomainKept     Refusal = 38
	ErrOutOfScope     Refusal = 39
	ErrDisablesSelf   Refusal = 40
	ErrNoHeir         Refusal = 41
	ErrNoInvitation   Refusal = 42
	ErrAliasHeld      Refusal = 43
	ErrNotDeleted     Refusal = 44
	ErrNoChange       Refusal = 45
	ErrCannotUndo     Refusal = 46
	ErrChangedSince   Refusal = 47
	ErrTooManyAliases Refusal = 48
	ErrTooManyTags    Refusal = 49
	ErrTargetTooLong  Refusal = 50
	ErrNeverLive      Refusal = 51
	ErrOnlyViewer     Refusal = 52
	ErrUserDisabled   Refusal = 53
	ErrTeamFull       Refusal = 54

	ErrIdentityTaken   Refusal = 55
	ErrLeaseHeld       Refusal = 56
	ErrNoWebhook       Refusal = 57
	ErrTooManyWebhooks Refusal = 58

	ErrChecksumsPending Refusal = 59
)

var refusalTexts = map[Refusal]string{
	ErrSuperseded:           "the request was given up by its sender",
	ErrKeyRefused:           "a valid key is needed",
	ErrForbidden:            "that is not yours to see or change",
	ErrNoLink:               "no such link",
	ErrNoUser:               "no such user",
	ErrNoKey:                "no such key",
	ErrAliasTaken:           "the alias is taken",
	ErrNameTaken:            "the name is taken",
	ErrOverQuota:            "the day's quota of new links is used up; it is renewed at midnight UTC",
	ErrIdempotencyKeyReused: "it was already used for another request",
	ErrLastAdmin:            "the last admin must stay one; make another first",
	ErrOwnAccount:           "admins can't remove themselves, as their links would have no heir; ask another admin",
	ErrTooManyKeys:          fmt.Sprintf("a user may have %d keys; revoke one first", account.MaxKeysPerUser),
	ErrKeyMade:              "that request has already made its key",
	ErrVersionTooLow:        "this needs a later cluster version",
	ErrNoDomain:             "no such domain",
	ErrPathTaken:            "the alias is below somebody else's link, which forwards that path",
	ErrHostTaken:            "the host is registered already",
	ErrDomainHasLinks:       "the domain still has links, expired ones included; delete those first",
	ErrDefaultDomain:        "the default domain can't be removed",
	ErrTooManyDomains:       fmt.Sprintf("a cluster may have %d domains; remove one first", domain.MaxDomains),
	ErrNotMine:              "the link is on its way to another shard; try again",
	ErrQuotaUnpaid:          "the link has not been counted against the quota; try again",
	ErrKeyNotBound:          "the cluster has just added a shard; try again",
	ErrStaleStep:            "a later step of the move has been taken",
	ErrWrongPhase:           "the shard is not at that point of the move",
	ErrNoShard:              "no such shard",
	ErrShardExists:          "the shard exists already",
	ErrTooManyShards:        fmt.Sprintf("a cluster may have %d shards", directory.MaxShards),
	ErrMovesHeld:            "moves are held for a backup",
	ErrStaleSurvivor:        "its data is from before a move of links between shards",
	ErrDomainClosed:         "the domain is being removed; if that was interrupted, remove it again",

	ErrNoTeam:         "no such team",
	ErrTooManyTeams:   fmt.Sprintf("a cluster may have %d teams; remove one first", account.MaxTeams),
	ErrInTooManyTeams: fmt.Sprintf("a user may be in %d teams, and one of these is already", account.MaxTeamsPerUser),
	ErrTeamHasDomain:  "a domain is kept for the team; take the team off that domain first",
	ErrNotInTeam:      "only its members, editors and admins give a link to a team",
	ErrDomainKept:     "the domain is kept for teams that you are not in",
	ErrOutOfScope:     "the key's scopes do not allow that",
	ErrDisablesSelf:   "admins can't disable themselves; ask another admin",
	ErrNoHeir:         "the heir must be another user who exists",
	ErrNoInvitation:   "the invitation has been used, replaced or has ended; ask an admin for a new one",
	ErrAliasHeld:      "the alias is taken by a deleted link, which can still be restored",
	ErrNotDeleted:     "the link is not deleted",
	ErrNoChange:       "no such change; it may be older than the history goes back",
	ErrCannotUndo:     "that change can't be undone",
	ErrChangedSince:   "the link has been changed since",
	ErrTooManyAliases: fmt.Sprintf("a link may be given %d new aliases; take one that it has had", link.MaxLaterAliases),
	ErrTooManyTags:    fmt.Sprintf("the link would have more than the limit of %d tags", link.MaxTags),
	ErrTargetTooLong:  "a target would be longer than the limit",
	ErrNeverLive:      "the link would end before it starts",
	ErrOnlyViewer:     "a viewer changes no links",
	ErrUserDisabled:   "the user is disabled",
	ErrTeamFull:       fmt.Sprintf("a team may have %d members", account.MaxTeamMembers),

	ErrIdentityTaken:   "that company account already signs in to another user; ask an admin to remove that one",
	ErrLeaseHeld:       "another node has that duty",
	ErrNoWebhook:       "no such webhook",
	ErrTooManyWebhooks: fmt.Sprintf("a cluster may have %d webhooks; remove one first", webhook.MaxHooks),

	ErrChecksumsPending: "links of the first release are still getting their checksums; the move begins after that",
}

func (r Refusal) Error() string {
	return refusalTexts[r]
}

// Err is nil for no refusal.
func (r Refusal) Err() error {
	if r == notRefused {
		return nil
	}
	return r
}

// asRefusal tells a refusal from any other error, which is a failure of this node alone.
func asRefusal(err error) (refusal Refusal, refused bool) {
	return errors.AsType[Refusal](err)
}
