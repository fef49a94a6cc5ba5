package store

import (
	"github.com/skiff/skiff/internal/account"
	"github.com/skiff/skiff/internal/frozen"
	"github.com/skiff/skiff/internal/link"
)

// userColumns are what scanUser reads. The query must call the table of users u.
const userColumns = `
	u.id, u.name, u.email, u.password, u.role, u.quota, u.created_at, u.last_login,
	u.made, u.made_on, u.links, u.visits, u.key_rate`

func scanUser(r row) (account.User, error) {
	var user account.User
	err := scanUserAndMore(r, &user)
	return user, err
}

// scanUserAndMore reads a row that starts with userColumns, and puts the columns after those into more.
func scanUserAndMore(r row, u *account.User, more ...any) error {
	targets := []any{
		&u.ID, &u.Name, &u.Email, &u.Password, &u.Role, &u.Quota, &u.CreatedAt, &u.LastLogin,
		&u.Made, &u.MadeOn, &u.Links, &u.Visits, &u.KeyRate,
	}
	return r.Scan(append(targets, more...)...)
}

// User finds a user by id.
func (r Reader) User(id account.UserID) (account.User, bool, error) {
	const query = `SELECT ` + userColumns + ` FROM users u WHERE id = ?`
	return queryOne(r, scanUser, query, id)
}

// UserNamed finds a user by the stored form of a name.
func (r Reader) UserNamed(name string) (account.User, bool, error) {
	const query = `SELECT ` + userColumns + ` FROM users u WHERE name = ?`
	return queryOne(r, scanUser, query, name)
}

// Users gives up to limit users whose names come after the given one, in order.
func (r Reader) Users(after string, limit int) ([]account.User, error) {
	const query = `SELECT ` + userColumns + ` FROM users u WHERE name > ? ORDER BY name LIMIT ?`
	return queryAll(r, scanUser, query, after, limit)
}

// OldestAdmin finds the first admin, leaving one user out.
func (r Reader) OldestAdmin(except account.UserID) (account.User, bool, error) {
	const query = `SELECT ` + userColumns + ` FROM users u WHERE role = ? AND id != ? ORDER BY id LIMIT 1`
	return queryOne(r, scanUser, query, account.Admin, except)
}

// AddUser stores a user whose name is free, and returns their new id.
func (tx *Tx) AddUser(u account.User) (account.UserID, error) {
	const statement = `
		INSERT INTO users (name, email, password, role, quota, created_at, last_login, made, made_on)
		VALUES (?, ?, ?, ?, ?, ?, 0, 0, 0)
		RETURNING id`
	id, _, err := queryOne(tx.Reader, scanValue[account.UserID], statement,
		u.Name, u.Email, u.Password, u.Role, u.Quota, u.CreatedAt)
	return id, err
}

// PutUser stores what may change of a user. It leaves out the totals, which follow the links.
func (tx *Tx) PutUser(u account.User) error {
	const statement = `
		UPDATE users
		SET email = ?, password = ?, role = ?, quota = ?, last_login = ?, made = ?, made_on = ?, key_rate = ?
		WHERE id = ?`
	return tx.exec(statement, u.Email, u.Password, u.Role, u.Quota, u.LastLogin, u.Made, u.MadeOn, u.KeyRate, u.ID)
}

// RemoveUser deletes a user with their keys and sign-ins. Their links count as the heir's at once, although the links'
// rows change only with TransferLinks.
func (tx *Tx) RemoveUser(id, heir account.UserID) error {
	if err := tx.exec(`DELETE FROM users WHERE id = ?`, id); err != nil {
		return err
	}
	if err := tx.removeKeysOf(id); err != nil {
		return err
	}
	if err := tx.RemoveSessionsOf(id); err != nil {
		return err
	}
	return tx.addOwnerTransfer(ownerTransfer{owner: id, heir: heir})
}

// MadeSince gives the links that this shard has counted for each user on a day or later. If the users are too many for an
// entry of the log, it leaves out those with the fewest.
func (r Reader) MadeSince(day link.Day) ([]frozen.Made, error) {
	const mostUsers = 20_000
	const query = `SELECT id, made FROM users WHERE made > 0 AND made_on >= ? ORDER BY made DESC, id LIMIT ?`
	scanMade := func(r row) (frozen.Made, error) {
		var made frozen.Made
		err := r.Scan(&made.User, &made.Links)
		return made, err
	}
	return queryAll(r, scanMade, query, day, mostUsers)
}
