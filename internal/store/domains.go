package store

import (
	"database/sql"
	"fmt"

	"github.com/fxamacker/cbor/v2"

	"github.com/skiff/skiff/internal/damage"
	"github.com/skiff/skiff/internal/domain"
	"github.com/skiff/skiff/internal/frozen"
	"github.com/skiff/skiff/internal/link"
)

// domainsFormat is the first format that has domains.
const domainsFormat = 2

// CountedDomain is a domain, with how many links are stored on it.
type CountedDomain struct {
	domain.Domain
	Links int64
}

// domainColumns are what scanDomain reads.
const domainColumns = `
	id, host, created_at, settings, checksum,
	iif(id = 0, (SELECT links FROM state) - (SELECT sum(links) FROM domains), links)`

// domainRow has the columns of a domain that its checksum covers.
type domainRow struct {
	id       int64
	host     string
	settings []byte
	checksum sql.NullInt64
}

// noSettings is an empty map in CBOR.
const noSettings = "\xa0"

func (d domainRow) rightChecksum() int64 {
	content := appendInteger(nil, d.id)
	content = appendText(content, d.host)
	content = appendText(content, d.settings)
	return sumOf(content)
}

func (d domainRow) verify() error {
	isAsMigrated := d.id == 0 && d.host == "" && string(d.settings) == noSettings && !d.checksum.Valid
	if isAsMigrated || (d.checksum.Valid && d.checksum.Int64 == d.rightChecksum()) {
		return nil
	}
	return damage.Found("the domain %.200q fails its checksum", d.host)
}

func scanDomain(r row) (CountedDomain, error) {
	var d CountedDomain
	var stored domainRow
	if err := r.Scan(&stored.id, &stored.host, &d.CreatedAt, &stored.settings, &stored.checksum, &d.Links); err != nil {
		return CountedDomain{}, err
	}
	if err := stored.verify(); err != nil {
		return CountedDomain{}, err
	}
	var settings frozen.DomainSettings
	if err := cbor.Unmarshal(stored.settings, &settings); err != nil {
		return CountedDomain{}, fmt.Errorf("decode the settings of a domain: %w", err)
	}
	d.ID = link.DomainID(stored.id)
	d.Host = stored.host
	d.Settings = domain.Settings(settings)
	return d, nil
}

// Domains gives the default domain, and then the others in the order of their hosts.
func (r Reader) Domains() ([]CountedDomain, error) {
	state, err := r.State()
	if err != nil {
		return nil, err
	}
	if state.Format < domainsFormat {
		return []CountedDomain{{Links: state.Links}}, nil
	}
	return queryAll(r, scanDomain, `SELECT `+domainColumns+` FROM domains ORDER BY host`)
}

// Domain finds a domain, which may be the default one.
func (r Reader) Domain(id link.DomainID) (CountedDomain, bool, error) {
	state, err := r.State()
	if err != nil {
		return CountedDomain{}, false, err
	}
	if state.Format < domainsFormat {
		return CountedDomain{Links: state.Links}, id == link.DefaultDomain, nil
	}
	return queryOne(r, scanDomain, `SELECT `+domainColumns+` FROM domains WHERE id = ?`, id)
}

// AddDomain stores a domain whose host is free, and gives the id that it has got.
func (tx *Tx) AddDomain(d domain.Domain) (link.DomainID, error) {
	const statement = `INSERT INTO domains (host, created_at, settings) VALUES (?, ?, ?) RETURNING id`
	id, _, err := queryOne(tx.Reader, scanValue[link.DomainID], statement, d.Host, d.CreatedAt, []byte(noSettings))
	if err != nil {
		return 0, err
	}
	// The checksum covers the id, which is only known now.
	d.ID = id
	return id, tx.SetDomainSettings(d)
}

// SetDomainSettings changes nothing but a domain's settings. The host must be the one that is stored.
func (tx *Tx) SetDomainSettings(d domain.Domain) error {
	settings, err := cbor.Marshal(frozen.DomainSettings(d.Settings))
	if err != nil {
		return fmt.Errorf("encode the settings of a domain: %w", err)
	}
	stored := domainRow{id: int64(d.ID), host: d.Host, settings: settings}
	return tx.exec(`UPDATE domains SET settings = ?, checksum = ? WHERE id = ?`, settings, stored.rightChecksum(), d.ID)
}

// RemoveDomain deletes a domain that has no links.
func (tx *Tx) RemoveDomain(id link.DomainID) error {
	return tx.exec(`DELETE FROM domains WHERE id = ?`, id)
}

// addToDomain lists and counts a new link. The default domain needs neither.
func (tx *Tx) addToDomain(l link.Link) error {
	if l.Domain == link.DefaultDomain {
		return nil
	}
	const statement = `INSERT INTO domain_links (domain, created_at, alias) VALUES (?, ?, ?)`
	if err := tx.exec(statement, l.Domain, l.CreatedAt, l.Key()); err != nil {
		return err
	}
	return tx.countOnDomain(l, 1)
}

// removeFromDomain is the reverse of addToDomain.
func (tx *Tx) removeFromDomain(l link.Link) error {
	if l.Domain == link.DefaultDomain {
		return nil
	}
	const statement = `DELETE FROM domain_links WHERE domain = ? AND created_at = ? AND alias = ?`
	if err := tx.exec(statement, l.Domain, l.CreatedAt, l.Key()); err != nil {
		return err
	}
	return tx.countOnDomain(l, -1)
}

func (tx *Tx) countOnDomain(l link.Link, added int64) error {
	if tx.isForeign(l.Key()) {
		tx.addToMovedTotal(totalKey{of: ofDomain, id: int64(l.Domain)}, totals{links: added})
		return nil
	}
	return tx.exec(`UPDATE domains SET links = links + ? WHERE id = ?`, added, l.Domain)
}

// IsDomainClosed reports what SetDomainClosed has last said.
func (tx *Tx) IsDomainClosed(id link.DomainID) (bool, error) {
	closed, _, err := queryOne(tx.Reader, scanValue[bool], `SELECT closed FROM domains WHERE id = ?`, id)
	return closed, err
}

// SetDomainClosed says whether a domain is about to be removed from a cluster with shards.
func (tx *Tx) SetDomainClosed(id link.DomainID, closed bool) error {
	return tx.exec(`UPDATE domains SET closed = ? WHERE id = ?`, closed, id)
}
