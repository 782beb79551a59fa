package harness

import (
	"archive/tar"
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"strings"
)

// place is where a body is.
type place struct {
	path   string
	offset int64
}

// CheckStore requires of any store that each ok result's body is where the result
// says, whole and once, and that the store holds no other. Of a WARC it also requires the
// record of how each other row ended. It reads shards to their ends
// with readers that are not the product's, and returns their names.
func (o Output) CheckStore(kind string) (shards []string) {
	o.tb.Helper()
	var read func(path string, found func(offset int64, body []byte)) error
	switch kind {
	case "files", "none":
		if kind == "files" {
			o.CheckFiles()
		}
		return nil
	case "tar":
		read = readTar
	case "warc":
		read = readWARC
		o.checkEndings()
	}

	bodies := map[place]string{}
	shards, _ = filepath.Glob(filepath.Join(o.Dir, kind, "*"))
	for _, shard := range shards {
		err := read(shard, func(offset int64, body []byte) {
			bodies[place{kind + "/" + filepath.Base(shard), offset}] = string(body)
		})
		if err != nil {
			o.tb.Fatalf("%s: %v", shard, err)
		}
	}
	for _, result := range o.Results() {
		at := place{result.Path, result.Offset}
		if body, found := bodies[at]; found != (result.Outcome == "ok") || found && !result.Describes(body) {
			o.tb.Fatalf("in %s: the shards do not match %+v", o.Dir, result)
		}
		delete(bodies, at)
	}
	for at := range bodies {
		o.tb.Fatalf("in %s: the body at %v belongs to no result", o.Dir, at)
	}
	return shards
}

func readTar(path string, found func(int64, []byte)) error {
	data, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	if !bytes.HasSuffix(data, make([]byte, 1024)) {
		return errors.New("the archive has no end")
	}
	if program, err := exec.LookPath("tar"); err == nil {
		var complaints bytes.Buffer
		list := exec.Command(program, "-tf", path)
		list.Stderr = &complaints
		if list.Run() != nil || complaints.Len() > 0 {
			return fmt.Errorf("tar says: %s", &complaints)
		}
	}

	members, err := readMembers(data)
	for err == nil && len(members) > 0 {
		// A sample is its body, perhaps a caption, and its result.
		body, key := members[0], sampleKey(members[0].name)
		if members = members[1:]; len(members) > 0 && members[0].name == key+".txt" && body.name != key+".txt" {
			members = members[1:]
		}
		var result Result
		if len(members) == 0 || members[0].name != key+".json" || members[0].name == body.name ||
			json.Unmarshal(members[0].data, &result) != nil || !result.Describes(string(body.data)) {
			return fmt.Errorf("%s begins no sample", body.name)
		}
		found(body.offset, body.data)
		members = members[1:]
	}
	return err
}

// sampleKey ends at the first dot of the last element.
func sampleKey(name string) string {
	folder, file := path.Split(name)
	stem, _, _ := strings.Cut(file, ".")
	return folder + stem
}

// member is a file in a tar shard.
type member struct {
	name   string
	offset int64
	data   []byte
}

func readMembers(shard []byte) (members []member, err error) {
	input := bytes.NewReader(shard)
	for archive := tar.NewReader(input); ; {
		header, err := archive.Next()
		if errors.Is(err, io.EOF) {
			return members, nil
		}
		offset := input.Size() - int64(input.Len())
		data, dataErr := io.ReadAll(archive)
		if err := cmp.Or(err, dataErr); err != nil {
			return nil, err
		}
		members = append(members, member{header.Name, offset, data})
	}
}

// Members returns the contents of the files in all tar shards by name. No name may come twice.
func (o Output) Members() map[string]string {
	o.tb.Helper()
	contents := map[string]string{}
	shards, _ := filepath.Glob(filepath.Join(o.Dir, "tar", "*"))
	for _, shard := range shards {
		members, err := readMembers([]byte(o.Read("tar/" + filepath.Base(shard))))
		o.must(err)
		for _, m := range members {
			if _, twice := contents[m.name]; twice {
				o.tb.Fatalf("in %s: %s is there twice", o.Dir, m.name)
			}
			contents[m.name] = string(m.data)
		}
	}
	return contents
}
