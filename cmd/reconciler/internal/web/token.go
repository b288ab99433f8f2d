package web

import (
	"crypto/rand"
	"crypto/subtle"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"

	"reconciler/reconcile/system/fileio"
	"reconciler/reconcile/system/statedir"
)

// Tokens keeps the page's token in the state folder. The file is read for every request, so a new
// token locks the old one out of every running server at once.
type Tokens struct{ path string }

// tokenFile is a stored format.
type tokenFile struct {
	Version int    `json:"version"`
	Token   string `json:"token"`
}

// minToken is the length of what crypto/rand.Text returns, which has 128 random bits.
const minToken = 26

// OpenTokens returns the token's file in a state folder. Nothing is created yet.
func OpenTokens(stateDir string) *Tokens { return &Tokens{statedir.WebToken.In(stateDir)} }

// Current returns the token, and makes one if there is none.
func (t *Tokens) Current() (string, error) {
	token, err := t.read()
	if errors.Is(err, fs.ErrNotExist) {
		return t.Replace()
	}
	return token, err
}

// Replace makes a new token.
func (t *Tokens) Replace() (string, error) {
	token := rand.Text()
	data, _ := json.Marshal(tokenFile{1, token}) // a number and a string cannot fail
	return token, statedir.Write(t.path, data)
}

func (t *Tokens) read() (string, error) {
	data, err := fileio.Read(t.path, fileio.Small)
	if err != nil {
		return "", err
	}
	var file tokenFile
	if json.Unmarshal(data, &file) != nil || file.Version != 1 || len(file.Token) < minToken {
		return "", fmt.Errorf("%s holds no token of version 1: `reconciler web --new-token` replaces it", t.path)
	}
	return file.Token, nil
}

func (t *Tokens) accepts(given string) bool {
	token, err := t.read()
	return err == nil && subtle.ConstantTimeCompare([]byte(given), []byte(token)) == 1
}
