// Package lintcases holds the files with which `spark lint` is tested, and which Spark itself judges.
package lintcases

import (
	"cmp"
	"embed"
	"strings"
	"testing"

	"go.yaml.in/yaml/v4"
)

//go:embed rules.yaml spark-defaults
var files embed.FS

// A Case is a file, and the release that reads it.
type Case struct {
	Name, Release, Text string
	// Says is part of a finding.
	Says string
	// Want is every finding and note. Whole files have only Found.
	Want  []string
	Found bool
}

const allocation = "spark.dynamicAllocation.enabled true\nspark.dynamicAllocation.maxExecutors 24\n"

var openings = map[string]string{"allocation": allocation, "service": allocation + "spark.shuffle.service.enabled true\n"}

// Rules are those of rules.yaml.
func Rules(t *testing.T) (cases []Case) {
	var rows []struct {
		Case `yaml:",inline"`
		On   string
	}
	if err := yaml.Unmarshal([]byte(read(t, "rules.yaml")), &rows); err != nil {
		t.Fatal(err)
	}
	for _, row := range rows {
		row.Name, row.Release, row.Text = cmp.Or(row.Name, "spark-defaults.conf"), cmp.Or(row.Release, "3.5.5"), openings[row.On]+row.Text
		cases = append(cases, row.Case)
	}
	return cases
}

// Whole are those of the folder spark-defaults.
func Whole(t *testing.T) (cases []Case) {
	for _, row := range strings.Split(strings.TrimSpace(read(t, "spark-defaults/expected.tsv")), "\n")[1:] {
		cell := strings.Split(row, "\t")
		name := cell[0] + ".conf"
		cases = append(cases, Case{Name: name, Release: cell[1], Text: read(t, "spark-defaults/"+name), Found: cell[2] == "2", Says: strings.TrimPrefix(cell[3], "-")})
	}
	return cases
}

func read(t *testing.T, name string) string {
	data, err := files.ReadFile(name)
	if err != nil {
		t.Fatal(err)
	}
	return string(data)
}
