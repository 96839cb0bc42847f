package eventlog

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"os"
	"strings"
)

// Download opens an application's log on a History Server. The zip is kept in a temporary file, since its index comes last.
func Download(ctx context.Context, client *http.Client, server, application, attempt string) (*Log, error) {
	if !strings.Contains(server, "://") {
		server = "http://" + server
	}
	base, err := url.Parse(server)
	if err != nil || base.Host == "" {
		return nil, errors.New("the History Server's address is no URL; write it as http://HOST:18080")
	}
	// People paste the address of the application's own page.
	base.Path, _, _ = strings.Cut(base.Path, "/history/"+application)
	address := base.JoinPath("api/v1/applications", url.PathEscape(application), url.PathEscape(attempt), "logs")
	file, err := os.CreateTemp("", "nmroll-eventlog-")
	if err != nil {
		return nil, err
	}
	// Without a name it is gone however the program ends.
	if err = os.Remove(file.Name()); err == nil {
		err = fetch(ctx, client, address, file)
	}
	if err != nil {
		_ = file.Close()
		return nil, fmt.Errorf("%s: %w", address.Redacted(), err)
	}
	return open(address.Redacted(), file, attempt)
}

func fetch(ctx context.Context, client *http.Client, address *url.URL, into *os.File) error {
	const byHand = "download it with a browser or `curl --negotiate -u : -o log.zip URL`, and name the zip"
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, address.String(), nil)
	if err != nil {
		return err
	}
	response, err := client.Do(request)
	if err != nil {
		return fmt.Errorf("%w; check the History Server's address (its usual port is 18080)", errors.Unwrap(err))
	}
	defer response.Body.Close()
	switch response.StatusCode {
	case http.StatusOK:
	case http.StatusNotFound:
		return errors.New("HTTP 404; check the application's id and attempt on the History Server's front page, and that the URL is that page's")
	case http.StatusUnauthorized, http.StatusForbidden:
		return fmt.Errorf("HTTP %d: the server wants a login that may view this application; %s", response.StatusCode, byHand)
	default:
		return fmt.Errorf("HTTP %d; the History Server's own log says why", response.StatusCode)
	}
	if _, err := io.Copy(into, response.Body); err != nil {
		return fmt.Errorf("the download broke off (%w); try again, with room for it in $TMPDIR", err)
	}
	if !isZip(into) {
		return errors.New("the answer is no zip of event logs; check that this is a History Server or, if it is behind a login page, " + byHand)
	}
	return nil
}
