package managing

import (
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/skiff/skiff/client"
	"github.com/skiff/skiff/fsm"
	"github.com/skiff/skiff/internal/history"
	"github.com/skiff/skiff/internal/link"
	"github.com/skiff/skiff/internal/shortener/differences"
	"github.com/skiff/skiff/internal/shortener/usecase"
	"github.com/skiff/skiff/internal/support/lists"
)

const (
	maxSamples = 10
	// planPageSize is how many links of each shard a plan holds in memory at a time.
	planPageSize = 1000
)

var errTooManyInBulk = usecase.InvalidField("filter", "filter: it picks more than the limit of %d links; narrow it", MaxBulk)

// bulkPlan is what a bulk is about to do, going by the links as they were read. The state machine has the last word.
type bulkPlan struct {
	by        usecase.Caller
	targets   *usecase.Targets
	describer usecase.Describer
	work      fsm.BulkWork

	// keys has the links that would change.
	keys []link.Key
	// checked has their targets as they were read, if the work is a replacement.
	checked map[link.Key]fsm.TargetsDigest
	// result lacks the id, and the count of the links that change.
	result BulkResult
}

func (b *Bulks) plan(ctx context.Context, by usecase.Caller, request BulkRequest) (*bulkPlan, error) {
	work, err := b.workFor(ctx, by, request)
	if err != nil {
		return nil, err
	}
	if err := b.state.CatchUp(); err != nil {
		return nil, err
	}

	p := &bulkPlan{by: by, targets: b.targets, describer: usecase.NewDescriber(b.state, by), work: work}
	p.checked = map[link.Key]fsm.TargetsDigest{}
	if request.Selection == nil {
		return p, b.planNamed(p, request.Refs)
	}
	return p, b.planSelected(ctx, p, *request.Selection)
}

func (b *Bulks) planSelected(ctx context.Context, p *bulkPlan, selection usecase.Selection) error {
	// A list ignores a blank condition. Here it would widen the change to links that were not meant.
	isBlank := func(text string) bool { return strings.TrimSpace(text) == "" }
	if slices.ContainsFunc(selection.Tags, isBlank) {
		return usecase.InvalidField("tag", "tag: it is empty")
	}
	if selection.Text != "" && isBlank(selection.Text) {
		return usecase.InvalidField("q", "search: it has no words")
	}

	isOfBin := p.work.Action.IsOfBin()
	if isOfBin && selection.State == "" {
		selection.State = client.Deleted
	}
	if isOfBin != (selection.State == client.Deleted) {
		return usecase.InvalidField("state", "state: deleted links, and only those, are restored or purged")
	}
	// Visits go on meanwhile, so in their order a link could be missed.
	selection.Sort = ""
	selected, err := b.selector.Select(p.by, selection)
	if err != nil {
		return err
	}

	for records, err := range b.selector.AllPages(ctx, selected, planPageSize) {
		if err != nil {
			return err
		}
		for _, record := range records {
			if !record.HoldsAliasAt(b.state.Now()) {
				continue
			}
			if err := p.add(record); err != nil {
				return err
			}
		}
		if p.result.Matched > MaxBulk {
			return errTooManyInBulk
		}
	}
	return nil
}

func (b *Bulks) planNamed(p *bulkPlan, refs []usecase.Ref) error {
	if len(refs) > MaxBatch {
		return usecase.InvalidField("aliases", "list: it has more than the limit of %d; use a filter", MaxBatch)
	}

	isPlanned := map[link.Key]bool{}
	for _, ref := range refs {
		record, err := b.findNamed(p, ref)
		if _, isRefused := errors.AsType[fsm.Refusal](err); isRefused {
			p.result.Matched++
			p.result.addFailure(ref, err)
			continue
		}
		if err != nil {
			return err
		}
		if isPlanned[record.Key()] {
			continue
		}
		isPlanned[record.Key()] = true
		if err := p.add(record); err != nil {
			return err
		}
	}
	return nil
}

// findNamed finds a link where the plan's action takes it from: in the bin, or not.
func (b *Bulks) findNamed(p *bulkPlan, ref usecase.Ref) (link.Record, error) {
	key, err := usecase.KeyOf(b.state, ref)
	if err != nil {
		return link.Record{}, err
	}
	found, err := usecase.Find(b.state.Links.Link, key, b.state.FreshnessAfterCatchUp())
	if err != nil {
		return link.Record{}, err
	}

	isOfBin := p.work.Action.IsOfBin()
	switch {
	case found.Record != nil && !p.by.Manages(found.Record.Link):
		return link.Record{}, usecase.ErrForbidden
	case found.Record != nil && isOfBin:
		return link.Record{}, fsm.ErrNotDeleted
	case found.Record != nil:
		return *found.Record, nil
	case found.Deleted != nil && isOfBin && p.by.Manages(found.Deleted.Link):
		return *found.Deleted, nil
	default:
		return link.Record{}, usecase.ErrNotFound
	}
}

// add decides what would become of one link.
func (p *bulkPlan) add(record link.Record) error {
	p.result.Matched++
	ref := usecase.Ref{Domain: p.describer.HostInPast(record.Domain), Alias: record.ShownAlias()}

	change, refusal := p.foresee(record)
	if refusal != nil {
		p.result.addFailure(ref, refusal)
		return nil
	}
	if change.Before != nil && change.After != nil && !change.After.Differs(record) {
		return nil
	}

	p.keys = append(p.keys, record.Key())
	if p.work.ReplaceFrom != "" {
		p.checked[record.Key()] = fsm.DigestTargets(record.Link)
	}
	if len(p.result.Samples) == maxSamples {
		return nil
	}
	described, err := p.describer.DescribeChange(change, record.Link)
	if err != nil {
		return err
	}
	p.result.Samples = append(p.result.Samples, BulkSample{Link: ref, Differences: differences.Of(described)})
	return nil
}

// checkedTargets gives what fsm.Bulk needs for some of the links.
func (p *bulkPlan) checkedTargets(keys []link.Key) []fsm.TargetsDigest {
	if p.work.ReplaceFrom == "" {
		return nil
	}
	return lists.Convert(keys, func(key link.Key) fsm.TargetsDigest { return p.checked[key] })
}

// foresee gives the states that the history would get for a link, or why it stays as it is.
func (p *bulkPlan) foresee(before link.Record) (history.Change, error) {
	if !p.by.Manages(before.Link) {
		return history.Change{}, usecase.ErrForbidden
	}
	switch p.work.Action {
	case BulkDelete, BulkPurge:
		return history.Change{Before: &before}, nil
	case BulkRestore:
		return history.Change{After: &before}, nil
	}

	change, err := p.work.ChangeFor(before)
	if err != nil {
		return history.Change{}, err
	}
	after := before.With(change)
	if p.work.ReplaceFrom != "" {
		if err := p.checkNewTargets(before.Link, after.Link); err != nil {
			return history.Change{}, err
		}
	}
	return history.Change{Before: &before, After: &after}, nil
}

// checkNewTargets is done here because it depends on this node's settings, which the state machine must not read.
func (p *bulkPlan) checkNewTargets(before, after link.Link) error {
	earlier := before.Targets()
	for _, target := range after.Targets() {
		if slices.Contains(earlier, target) {
			continue
		}
		if err := p.targets.Check(target, p.by.Host); err != nil {
			return err
		}
	}
	return nil
}
