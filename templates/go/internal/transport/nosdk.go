//go:build nosdk

package transport

import (
	"errors"
	"time"
)

// Connect fails, since this build has no SDK.
func Connect(url, token string, lease time.Duration) (Server, error) {
	return nil, errors.New("this program was built with -tags nosdk, so it cannot reach a server")
}
