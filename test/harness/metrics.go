package harness

import (
	"io"
	"net/http"
	"regexp"
)

// Metrics scrapes the program whose log this is. It returns nothing until
// the log names the address.
func Metrics(log string) string {
	url := regexp.MustCompile(`http://127\.0\.0\.1:\d+/metrics`).FindString(log)
	if url == "" {
		return ""
	}
	client := http.Client{Transport: &http.Transport{DisableKeepAlives: true}}
	response, err := client.Get(url)
	if err != nil {
		return ""
	}
	defer response.Body.Close()
	page, _ := io.ReadAll(response.Body) // a part of the page fails the caller's check
	return string(page)
}
