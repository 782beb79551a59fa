package report

import (
	"crypto/sha256"
	_ "embed"
	"encoding/base64"
	"fmt"
	"html/template"
	"io"
	"strings"
)

var (
	//go:embed page.html
	pageTemplate string
	//go:embed page.css
	pageStyle string
	//go:embed page.js
	pageScript string
)

// page is what the template shows.
type page struct {
	*Report
	Policy string
	Style  template.CSS
	Script template.JS

	Summary, HostTotal string
	WorkLeft, HostsCut bool
	Charts             []chart
	// Undated results are in no chart.
	Undated     int64
	ListedHosts int
}

// WriteHTML writes the report as one page that loads nothing else.
func (r *Report) WriteHTML(w io.Writer) error {
	layout, err := template.New("page").Funcs(template.FuncMap{
		"number": number, "plural": plural, "percent": percent, "size": size,
		"latency": latency, "span": span, "moment": moment, "statusName": statusName,
		"share": func(part, whole int64) float64 { return 100 * float64(part) / float64(whole) },
	}).Parse(pageTemplate)
	if err != nil {
		return err
	}
	p := page{
		Report: r,
		Policy: fmt.Sprintf("default-src 'none'; style-src %s; script-src %s; base-uri 'none'; form-action 'none'",
			hashSource(pageStyle), hashSource(pageScript)),
		Style:       template.CSS(pageStyle),
		Script:      template.JS(pageScript),
		Summary:     r.summary(),
		HostTotal:   r.hostCount(),
		WorkLeft:    r.workLeft(),
		HostsCut:    len(r.Hosts) < r.HostCount,
		Charts:      r.Throughput.charts(),
		Undated:     r.Results,
		ListedHosts: listedHosts,
	}
	for _, interval := range r.Throughput.Intervals {
		p.Undated -= interval.Results
	}
	return layout.Execute(w, p)
}

// hashSource allows one inline text. A browser hashes it with plain line ends,
// which a checkout on Windows may not have.
func hashSource(text string) string {
	sum := sha256.Sum256([]byte(strings.ReplaceAll(text, "\r\n", "\n")))
	return "'sha256-" + base64.StdEncoding.EncodeToString(sum[:]) + "'"
}
