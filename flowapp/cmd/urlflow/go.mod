// This module has no requirements and is never tidied. "go install PATH@main"
// refuses a module with replace lines, which the others need to find each other
// without tags. From here, the go command finds them through main.go's imports.
module github.com/urlflow/urlflow/flowapp/cmd/urlflow

go 1.26.0
