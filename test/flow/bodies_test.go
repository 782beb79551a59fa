package flow_test

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/urlflow/urlflow/test/flowsim"
	"github.com/urlflow/urlflow/test/origin"
)

func TestChecksumsAreCheckedWhetherCarriedOrNot(t *testing.T) {
	t.Parallel()
	for column, carry := range map[string]string{"sha256": "id:int64", "sum": "sum:utf8"} {
		t.Run(column, func(t *testing.T) {
			t.Parallel()
			farm := origin.Start(t, 1, origin.Pages(0))
			w := flowsim.Start(t, quick("--checksum-column", column, "--carry", carry, "--retries", "1"))
			urls := farm.List(3)
			messages, right := flowsim.Messages(urls...), fmt.Sprintf("%x", sha256.Sum256([]byte(origin.Body(urls[0]))))
			messages[0].Carried, messages[1].Carried = flowsim.Row{column: right}, flowsim.Row{column: right}
			w.Send(messages...)

			rows := oneEach(t, w.Finish(), urls)
			allOK(t, []flowsim.Row{rows[urls[0]], rows[urls[2]]}, []string{urls[0], urls[2]})
			if row := rows[urls[1]]; row["outcome"] != "checksum_mismatch" || row["attempts"] != int64(2) || row["data"] != nil || row["sha256"] != nil {
				t.Errorf("got %s", brief(row))
			}
		})
	}
}

func TestAChecksumColumnThatTheInputLacksFailsTheJob(t *testing.T) {
	t.Parallel()
	options := quick()
	options.Static = flowsim.Settings{"checksum_column": "md5"}
	if err := flowsim.Start(t, options).Failure(); !errors.Is(err, flowsim.ErrJobFails) || !strings.Contains(err.Error(), "checksum_column") {
		t.Errorf("got %v", err)
	}
}

func TestTheSettingsForBodiesWorkOnFlow(t *testing.T) {
	t.Parallel()
	image := "\x89PNG\r\n\x1a\n" + origin.Noise(1, 200_000)
	file, mux := origin.NewFile(image, origin.Break{At: 50_000}, origin.Break{At: 150_000}), http.NewServeMux()
	mux.Handle("/cut.png", file)
	mux.HandleFunc("/page.png", func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", "image/png")
		_, _ = io.WriteString(w, "<html>Not found</html>")
	})
	mux.HandleFunc("/tagged.png", func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("X-Robots-Tag", "noai")
		_, _ = io.WriteString(w, image)
	})
	farm := origin.Start(t, 1, mux)
	w := flowsim.Start(t, quick("--accept", "image/*", "--deny-robots-tag", "noai", "--no-decode", "--limit-rate", "100KB", "--timeout", "0", "--retries", "0"))
	urls, began := []string{farm.URLs[0] + "/cut.png", farm.URLs[0] + "/page.png", farm.URLs[0] + "/tagged.png"}, time.Now()
	w.Send(flowsim.Messages(urls...)...)

	rows := oneEach(t, w.Finish(), urls)
	for i, want := range []string{"ok", "rejected", "robots_denied"} {
		if row := rows[urls[i]]; row["outcome"] != want || (row["data"] == image) != (want == "ok") {
			t.Errorf("got %s, want %s", brief(row), want)
		}
	}
	if took, asked := time.Since(began), farm.Requests().Pages()[0].Header.Get("Accept-Encoding"); took < 1800*time.Millisecond || asked != "identity" || file.Cost() != 1 {
		t.Errorf("200 kB took %s and cost %.2f times as much, with Accept-Encoding: %s", took, file.Cost(), asked)
	}
}

func TestHeadersOnlyAndValidatorsOnFlow(t *testing.T) {
	t.Parallel()
	file := origin.NewFile(origin.Noise(1, 1000))
	urls := origin.Start(t, 1, file).List(1)
	w := flowsim.Start(t, quick("--headers-only", "--max-body", "10B", "--columns", "url,outcome,etag,size,sha256,data"))
	w.Send(flowsim.Messages(urls...)...)
	if row := oneEach(t, w.Finish(), urls)[urls[0]]; row["outcome"] != "ok" || row["etag"] != `"v0"` || len(row) != 3 || file.Cost() != 0 {
		t.Errorf("got %s", brief(row))
	}
}
