package sparkprofile

import (
	"strings"
	"testing"

	"nmroll/internal/sparklint"
)

func TestEveryFragmentPassesLint(t *testing.T) {
	for _, release := range []string{"2.0", "2.4", "3.0", "3.1", "3.2", "3.3", "3.4", "3.5", "4.0", "4.1"} {
		for _, kind := range profiles {
			for _, via := range keepers {
				options := Options{Profile: kind.name, Via: string(via.name), Release: release, Overhead: "1g"}
				fragment, err := options.Fragment()
				if err != nil && strings.Contains(err.Error(), "needs Spark") {
					continue
				} else if err != nil {
					t.Fatal(err)
				}
				var text strings.Builder
				for _, setting := range fragment.Settings {
					text.WriteString(setting.Key + " " + setting.Value + "\n")
				}
				report, err := sparklint.Check("spark-defaults.conf", []byte(text.String()), fragment.Release)
				if err != nil || len(report.Findings) > 0 {
					t.Errorf("%s via %s for %s: %v, %+v", kind.name, via.name, release, err, report.Findings)
				}
			}
		}
	}
}
