// Typecheck checks a package and all that it imports, from source, for other
// systems. That takes seconds for each, where a first build takes minutes.
//
//	typecheck PACKAGE OS/ARCH...
package main

import (
	"log"
	"os"
	"strings"

	"golang.org/x/tools/go/packages"
)

func main() {
	if len(os.Args) < 3 {
		log.Fatal("usage: typecheck PACKAGE OS/ARCH...")
	}
	for _, target := range os.Args[2:] {
		system, arch, _ := strings.Cut(target, "/")
		loaded, err := packages.Load(&packages.Config{
			Mode: packages.NeedName | packages.NeedImports | packages.NeedDeps | packages.NeedSyntax | packages.NeedTypes,
			Env:  append(os.Environ(), "CGO_ENABLED=0", "GOOS="+system, "GOARCH="+arch),
		}, os.Args[1])
		if err != nil {
			log.Fatal(err)
		}
		if len(loaded) == 0 || packages.PrintErrors(loaded) > 0 {
			log.Fatalf("%s does not compile for %s", os.Args[1], target)
		}
	}
}
