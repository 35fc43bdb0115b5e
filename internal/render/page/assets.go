package page

import (
	"crypto/sha256"
	_ "embed"
	"encoding/base64"
	"html/template"
	"strings"
)

var (
	//go:embed assets/page.html
	pageHTML string
	//go:embed assets/page.css
	pageCSS string
	//go:embed assets/chart.tmpl
	chartTemplates string
	//go:embed assets/chart.css
	chartCSS string
	//go:embed assets/plot.css
	plotCSS string
	//go:embed assets/saved.tmpl
	savedTemplate string
	//go:embed assets/theme.js
	themeJS template.JS
	//go:embed assets/common.js
	commonJS template.JS
	//go:embed assets/table.js
	tableJS template.JS
	//go:embed assets/live.js
	liveJS template.JS
	//go:embed assets/picture.js
	pictureJS template.JS
	//go:embed assets/network.js
	networkJS template.JS

	//go:embed third_party/graphology.umd.min.js
	graphologyJS template.JS
	//go:embed third_party/sigma.min.js
	sigmaJS template.JS
	//go:embed third_party/graphology.LICENSE
	graphologyLicence string
	//go:embed third_party/graphology-utils.LICENSE
	graphologyUtilsLicence string
	//go:embed third_party/sigma.LICENSE
	sigmaLicence string
	//go:embed third_party/events.LICENSE
	eventsLicence string
)

// assets is the code that one page carries.
type assets struct {
	Style    template.CSS
	Scripts  []template.JS
	Licences map[string]string // by library
	live     bool
}

// assetsFor leaves the graph libraries out of a page that has no graph.
func assetsFor(cards []card, live bool) assets {
	a := assets{Style: template.CSS(chartCSS + plotCSS + pageCSS), Scripts: []template.JS{themeJS, commonJS, tableJS}, live: live}
	if live {
		a.Scripts = append(a.Scripts, liveJS)
	}
	if hasNetwork(cards) {
		// Sigma throws as it loads if there is no WebGL.
		const ifWebGL = `if (document.createElement("canvas").getContext("webgl")) `
		a.Scripts = append(a.Scripts, graphologyJS, ifWebGL+"{\n"+sigmaJS+"\n}", pictureJS, networkJS)
		a.Licences = map[string]string{
			"sigma.js": sigmaLicence, "graphology": graphologyLicence,
			"graphology-utils": graphologyUtilsLicence, "events": eventsLicence,
		}
	}
	return a
}

// Policy returns a Content-Security-Policy that allows these assets and inline images, a live page's own server, and nothing else.
// Trusted Types make the browser refuse to parse any string as markup, even for our own scripts.
func (a assets) Policy() string {
	scripts := make([]string, len(a.Scripts))
	for i, script := range a.Scripts {
		scripts[i] = hashSource(string(script))
	}
	connect := ""
	if a.live {
		connect = "connect-src 'self'; "
	}
	return "default-src 'none'; " + connect + "base-uri 'none'; form-action 'none'; img-src data:; " +
		"require-trusted-types-for 'script'; style-src " + hashSource(string(a.Style)) + "; script-src " + strings.Join(scripts, " ")
}

func hashSource(code string) string {
	sum := sha256.Sum256([]byte(code))
	return "'sha256-" + base64.StdEncoding.EncodeToString(sum[:]) + "'"
}
