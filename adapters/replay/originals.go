package replay

import (
	"cmp"
	"iter"
	"net/http"
	"slices"
	"strings"
)

// maxVersions is how many of a URL's last captures a revisit is held against. An older one
// is still found by its id or its digest.
const maxVersions = 10_000

// reference is what a revisit says of its original. All but from and url may be zero.
type reference struct {
	from place
	// url is in its [loose] spelling. elsewhere is set unless it is the revisit's own.
	url       string
	elsewhere bool
	id        string
	date      date
	digest    digest
}

func (f *Fetcher) referenceIn(c *capture, head *http.Response) reference {
	ref := reference{
		from: c.place, url: loose(cmp.Or(f.urlIn(c.record, "WARC-Refers-To-Target-URI"), c.url)),
		id: bare(c.header.Get("WARC-Refers-To")), date: parseDate(c.header.Get("WARC-Refers-To-Date")), digest: c.digest(),
	}
	ref.elsewhere = ref.url != loose(c.url)
	// Some crawlers give the digest of the 304's own, empty body.
	is304 := head != nil && !stands(head) || strings.HasSuffix(bare(c.header.Get("WARC-Profile")), "/server-not-modified")
	if is304 && !c.place.ours && ref.digest.isOf(strings.NewReader("")) {
		ref.digest = digest{}
	}
	return ref
}

// names reports whether a capture has more in common with the original than its payload.
func (r reference) names(c *capture) bool {
	return loose(c.url) == r.url || r.id != "" && r.id == c.id()
}

// version is a capture of the URL that a revisit names.
type version struct {
	place  place
	date   date
	digest digest
}

// originals gives the captures that a revisit stands for, the surest first.
func (f *Fetcher) originals(ref reference) iter.Seq2[*capture, error] {
	return func(yield func(*capture, error) bool) {
		all := func(captures iter.Seq2[*capture, error]) bool {
			for c, err := range captures {
				if !yield(c, err) {
					return false
				}
			}
			return true
		}
		if ref.id != "" && !all(f.named(name{recordID, ref.id}, func(at place) bool { return at == ref.from })) {
			return
		}
		versions, err := f.versions(ref)
		if err != nil {
			yield(nil, err)
			return
		}
		sameDigest := func(v version) bool { return v.digest == ref.digest }
		switch {
		case !all(f.captures(placesOf(ref.dated(versions)))):
		case ref.digest.known():
			_ = all(f.captures(placesOf(only(versions, sameDigest)))) && all(f.named(ref.digest.name(), nil)) &&
				all(f.hashingTo(ref.digest, versions))
		case ref.elsewhere && ref.id == "" && ref.date == "":
			all(f.captures(placesOf(versions))) // it names no version, so the last good one counts
		}
	}
}

// versions lists the captures of a reference's URL that its digest does not rule out, the last first.
func (f *Fetcher) versions(ref reference) (versions []version, _ error) {
	count := 0
	// A digest leads past other revisits, of which there may be very many.
	skip := func(at place) bool { return at == ref.from || at.revisit && ref.digest.known() }
	for c, err := range f.named(name{spelledLike, ref.url}, skip) {
		if count++; err != nil || count > maxVersions {
			return versions, err
		}
		isGET, err := f.answersGET(c)
		if err != nil {
			return nil, err
		}
		if d := c.digest(); isGET && (d == ref.digest || !d.comparesTo(ref.digest)) {
			versions = append(versions, version{c.place, parseDate(c.header.Get("WARC-Date")), d})
		}
	}
	return versions, nil
}

// dated returns the versions of the reference's date, unless that leaves a doubt.
func (r reference) dated(versions []version) []version {
	versions = only(versions, func(v version) bool { return v.date.overlaps(r.date) })
	if exact := only(versions, func(v version) bool { return v.date == r.date }); len(exact) > 0 {
		versions = exact
	}
	if len(versions) > 1 && slices.ContainsFunc(versions, func(v version) bool { return !v.digest.known() || v.digest != versions[0].digest }) {
		return nil
	}
	return versions
}

// hashingTo gives the last version whose payload has a digest that its record cannot be compared to.
func (f *Fetcher) hashingTo(d digest, versions []version) iter.Seq2[*capture, error] {
	var places []place
	for c, err := range f.captures(placesOf(only(versions, func(v version) bool { return v.digest != d }))) {
		if err != nil {
			return func(yield func(*capture, error) bool) { yield(nil, err) }
		}
		if resp, err := f.answerIn(c); err == nil && d.isOf(resp.Body) { //nolint:bodyclose // its capture is closed
			places = append(places, c.place)
			break
		}
	}
	return f.captures(slices.Values(places))
}

func only(versions []version, keep func(version) bool) []version {
	return slices.DeleteFunc(slices.Clone(versions), func(v version) bool { return !keep(v) })
}

func placesOf(versions []version) iter.Seq[place] {
	return func(yield func(place) bool) {
		for _, v := range versions {
			if !yield(v.place) {
				return
			}
		}
	}
}
