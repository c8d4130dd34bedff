package store

import (
	"crypto/rand"
	"crypto/sha256"
	"fmt"
	"net/mail"
	"regexp"
	"time"
)

// A User signs in with a token.
type User struct {
	Name, Email string
	Operator    bool
	TokenHash   []byte // nil once it is revoked
}

func (s *Store) users(where string, args ...any) ([]User, error) {
	fields := func(u *User) []any { return []any{&u.Name, &u.Email, &u.Operator, &u.TokenHash} }
	return selectAll(s, fields, "SELECT name, email, operator, token_hash FROM users WHERE "+where+" ORDER BY name", args...)
}

// hash needs no salt or stretching, since a secret has 130 random bits.
func hash(secret string) []byte {
	sum := sha256.Sum256([]byte(secret))
	return sum[:]
}

var userName = regexp.MustCompile(`^[A-Za-z0-9][A-Za-z0-9_.@-]*$`)

// Check refuses a name or an address that cannot be used.
func (u User) Check() error {
	if !userName.MatchString(u.Name) || len(u.Name) > 64 {
		return fmt.Errorf("%q cannot name a user; use up to 64 letters, digits and _.@-", u.Name)
	}
	if address, err := mail.ParseAddress(u.Email); u.Email != "" && (err != nil || address.Address != u.Email) {
		return fmt.Errorf("%q is not a mail address such as ana@example.org", u.Email)
	}
	return nil
}

// AddUser returns a user's new token, which replaces any earlier one. A known user keeps what u leaves unset.
func (s *Store) AddUser(u User) (token string, err error) {
	token = rand.Text()
	return token, s.change(`INSERT INTO users VALUES (?1, ?2, ?3, ?4) ON CONFLICT DO UPDATE
		SET token_hash = ?2, email = iif(?3 = '', email, ?3), operator = operator OR ?4`, u.Name, hash(token), u.Email, u.Operator)
}

// Revoke ends a user's token, the sessions made with it, and the role of operator.
func (s *Store) Revoke(name string) error {
	return s.change("UPDATE users SET token_hash = NULL, operator = 0 WHERE name = ?", name)
}

// Users lists them all.
func (s *Store) Users() ([]User, error) { return s.users("1") }

// User finds one whose token is not revoked.
func (s *Store) User(name string) (User, error) {
	return first(s.users("name = ? AND token_hash IS NOT NULL", name))
}

// SignIn finds the user with a name and token.
func (s *Store) SignIn(name, token string) (User, error) {
	return first(s.users("name = ? AND token_hash = ?", name, hash(token)))
}

// StartSession returns a secret that stands for the user's token for a time.
func (s *Store) StartSession(u User, life time.Duration) (secret string, err error) {
	if _, err := s.db.Exec("DELETE FROM sessions WHERE expires < ?", now()); err != nil {
		return "", err
	}
	secret = rand.Text()
	return secret, s.change("INSERT INTO sessions VALUES (?, ?, ?)", hash(secret), u.TokenHash, now()+Time(life.Milliseconds()))
}

// Session finds the user of a session.
func (s *Store) Session(secret string) (User, error) {
	return first(s.users("token_hash = (SELECT token_hash FROM sessions WHERE hash = ? AND expires > ?)", hash(secret), now()))
}

// EndSession signs out.
func (s *Store) EndSession(secret string) error {
	_, err := s.db.Exec("DELETE FROM sessions WHERE hash = ?", hash(secret))
	return err
}
