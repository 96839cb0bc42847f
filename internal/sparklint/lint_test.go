package sparklint

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"nmroll/testdata/lintcases"
)

func check(t *testing.T, c lintcases.Case) Report {
	t.Helper()
	report, err := Check(c.Name, []byte(c.Text), c.Release)
	if err != nil {
		t.Fatal(err)
	}
	if !strings.Contains(fmt.Sprint(report.Findings, report.Notes), c.Says) {
		t.Errorf("%q: %v does not say %q", c.Text, report, c.Says)
	}
	return report
}

func TestRules(t *testing.T) {
	for _, c := range lintcases.Rules(t) {
		report := check(t, c)
		var got []string
		for _, f := range report.Findings {
			got = append(got, fmt.Sprint(f.Line, " ", f.Check))
		}
		for _, f := range report.Notes {
			got = append(got, fmt.Sprint("note ", f.Line, " ", f.Check))
		}
		if !slices.Equal(got, c.Want) || strings.Contains(fmt.Sprint(report), "%!") {
			t.Errorf("%q gives %v, want %q", c.Text, report, c.Want)
		}
	}
}

func TestWholeFiles(t *testing.T) {
	for _, c := range lintcases.Whole(t) {
		findings := check(t, c).Findings
		if c.Found && (len(findings) != 1 || !strings.Contains(fmt.Sprint(findings), c.Says)) || !c.Found && findings != nil {
			t.Errorf("%s gives %v", c.Name, findings)
		}
	}
}

// YAML cannot hold these. Spark 3.5.5 refuses each of the pools files that has a finding.
func TestEncodings(t *testing.T) {
	const gbk = "\xc4\xda\xb4\xe6"
	utf16 := func(text string) string { return "\xff\xfe" + strings.Join(strings.Split(text, ""), "\x00") + "\x00" }
	for _, c := range []lintcases.Case{
		{Text: "# " + gbk + "\nspark.app.name x"},
		{Text: "spark.app.name " + gbk, Says: "not in UTF-8"},
		{Name: "a.xml", Text: "<?xml version='1.0' encoding='GBK'?><allocations><!-- " + gbk + " --></allocations>"},
		{Name: "a.xml", Text: "<allocations><!-- " + gbk + " --></allocations>", Says: "not in UTF-8"},
		{Name: "a.xml", Text: utf16("<?xml version='1.0'?><allocations/>")},
		{Name: "a.xml", Text: utf16("<?xml version='1.0' encoding='utf-16'?><allocations/>")},
		{Name: "a.xml", Text: utf16("<?xml version='1.0' encoding='UTF-8'?><allocations/>"), Says: "not saved in"},
		{Name: "a.xml", Text: "<?xml version='1.0' encoding='utf-16'?><allocations/>", Says: "not saved in"},
	} {
		if report := check(t, c); (report.Findings == nil) != (c.Says == "") {
			t.Errorf("%q gives %v", c.Text, report)
		}
	}
}

func TestOthersKeysAreLeftAlone(t *testing.T) {
	for key := range strings.FieldsSeq(`spark.akka.frameSize spark.celeborn.master.endpoints spark.databricks.delta.retentionDurationCheck.enabled
		spark.dynamicAllocation.preallocateExecutors spark.emr.default.executor.memory spark.executorEnv.PATH spark.hadoop.fs.s3a.endpoint
		spark.kubernetes.driver.label.app spark.kubernetes.executor.label.team spark.lineage.enabled spark.rapids.sql.enabled spark.rss.storage.type
		spark.blacklist.decommissioning.enabled spark.decommissioning.timeout.threshold spark.sql.catalog.hive spark.sql.sources.v3.bucketing.enabled
		spark.ssl.ui.port spark.task.resource.gpu.amount spark.yarn.appMasterEnv.TZ spark.yarn.services spark.app.env spark.job.name spark.db.host
		spark.sso.enabled spark.sql.adaptive.coalescePartitions.maxPartitionNum`) {
		if report := check(t, lintcases.Case{Text: key + " 1"}); report.Findings != nil || report.Notes != nil {
			t.Errorf("%s gives %v", key, report)
		}
	}
}

// Spark's own keys stand in for those that a vendor or a later release adds: few may look like a slip of another.
func TestNewKeysAreSeldomNear(t *testing.T) {
	var near []string
	all := knownKeys().spellings
	for i, k := range all {
		if other := nearest(k.key, slices.Concat(all[:i], all[i+1:])); other != "" {
			near = append(near, k.key+" "+other)
		}
	}
	t.Logf("%d of %d:\n%s", len(near), len(all), strings.Join(near, "\n"))
	if len(near) > len(all)/75 {
		t.Error("over 1 key in 75 is near another")
	}
}

func TestJunkIsCutShort(t *testing.T) {
	for name, text := range map[string]string{"a.conf": strings.Repeat("a\n", 5000), "a.xml": "<allocations>" + strings.Repeat("<a/>", 5000) + "</allocations>"} {
		if report := check(t, lintcases.Case{Name: name, Text: text, Says: "too_many"}); len(report.Findings)+len(report.Notes) != maxReported+1 {
			t.Errorf("%s has %d findings and %d notes", name, len(report.Findings), len(report.Notes))
		}
	}
}

func TestSecretsAreNotShown(t *testing.T) {
	for _, text := range []string{
		"spark.ssl.keyPassword＝hunter2", "spark.ssl.keyPassword\u00a0hunter2", "--conf spark.ssl.keyPassword=hunter2", "hunter2",
		"spark.ssl.keyPassword hunter2\nspark.ssl.keyPassword x", "spark.executor.cores 2\\\nspark.my.password hunter2", "fs.s3a.secret.key hunter2",
		"spark.my.token\neyJhbGci.hunter2.SflKxw==",
	} {
		if report := check(t, lintcases.Case{Text: text}); len(report.Findings)+len(report.Notes) == 0 || strings.Contains(fmt.Sprint(report), "hunter2") {
			t.Errorf("%q gives %v", text, report)
		}
	}
}

// TestCorpus takes the real files in $NMROLL_CORPUS/spark-defaults. Each finding on them has been read, and is true.
func TestCorpus(t *testing.T) {
	if os.Getenv("NMROLL_CORPUS") == "" {
		t.Skip("NMROLL_CORPUS is not set")
	}
	names, _ := filepath.Glob(os.Getenv("NMROLL_CORPUS") + "/spark-defaults/*.conf")
	var got []string
	for _, name := range names {
		data, err := os.ReadFile(name)
		if err != nil {
			t.Fatal(err)
		}
		for _, f := range check(t, lintcases.Case{Name: name, Text: string(data)}).Findings {
			got = append(got, filepath.Base(name)+" "+f.Check)
		}
	}
	want := []string{
		"004.conf no_maximum", "005.conf no_maximum", "006.conf no_maximum", "007.conf no_maximum",
		"018.conf misspelt_key", "028.conf misspelt_key", "029.conf bad_value", "029.conf misspelt_key",
	}
	if !slices.Equal(got, want) {
		t.Errorf("the findings are %#v", got)
	}
}
