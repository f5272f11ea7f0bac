//go:build nosdk

package transport

import "errors"

// Connect fails, since this build has no SDK.
func Connect(url, token string) (Server, error) {
	return nil, errors.New("this program was built with -tags nosdk, so it cannot reach a server")
}
