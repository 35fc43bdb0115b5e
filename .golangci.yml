version: "2"
linters:
  default: standard
  enable:
    - bodyclose
    - copyloopvar
    - depguard
    - errname
    - errorlint
    - gochecknoglobals
    - gochecknoinits
    - gocritic
    - intrange
    - misspell
    - modernize
    - nolintlint
    - revive
    - unconvert
    - unparam
    - usestdlibvars
    - usetesting
  settings:
    # The layers of docs/architecture.md. Each folder is denied those of its own row and above.
    depguard:
      rules:
        folders: # this rule names the folders for the others, and matches no file
          files: ["${config-path}/no-file"]
          deny:
            - &loop {pkg: github.com/netcrawl/netcrawl/loop, desc: it is not in a lower layer}
            - &node {pkg: github.com/netcrawl/netcrawl/node, desc: it is not in a lower layer}
            - &frontier {pkg: github.com/netcrawl/netcrawl/frontier, desc: it is not in a lower layer}
            - &engine {pkg: github.com/netcrawl/netcrawl/engine, desc: it is not in a lower layer}
            - &gnutella {pkg: github.com/netcrawl/netcrawl/gnutella, desc: it is not in a lower layer}
            - &report {pkg: github.com/netcrawl/netcrawl/report, desc: it is not in a lower layer}
            - &crawl {pkg: github.com/netcrawl/netcrawl/crawl, desc: it is not in a lower layer}
            - &store {pkg: github.com/netcrawl/netcrawl/store, desc: it is not in a lower layer}
            - &bootstrap {pkg: github.com/netcrawl/netcrawl/bootstrap, desc: it is not in a lower layer}
            - &monitor {pkg: github.com/netcrawl/netcrawl/monitor, desc: it is not in a lower layer}
            - &cluster {pkg: github.com/netcrawl/netcrawl/cluster, desc: it is not in a lower layer}
            - &bench {pkg: github.com/netcrawl/netcrawl/bench, desc: it is not in a lower layer}
            - &anonymize {pkg: github.com/netcrawl/netcrawl/anonymize, desc: it is not in a lower layer}
            - &cli {pkg: github.com/netcrawl/netcrawl/cli, desc: it is not in a lower layer}
            - &webmap {pkg: github.com/netcrawl/netcrawl/webmap, desc: it is not in a lower layer}
            - &icmptrain {pkg: github.com/netcrawl/netcrawl/icmptrain, desc: it is not in a lower layer}
            - &tools {pkg: github.com/netcrawl/netcrawl/tools, desc: it is not in a lower layer}
        cli:
          files: ["${config-path}/cli/**", "${config-path}/main.go", "!$test"]
          deny: [*tools]
        anonymize:
          files: ["${config-path}/anonymize/**", "!$test"]
          deny: [*tools, *icmptrain, *webmap, *cli]
        internal:
          files: ["${config-path}/internal/**", "!$test"]
          deny: [*tools, *icmptrain, *webmap, *cli, *anonymize, *bench, *cluster, *monitor, *bootstrap, *store, *crawl, *report, *gnutella, *engine, *frontier, *node, *loop]
        loop:
          files: ["${config-path}/loop/**", "!$test"]
          deny: [*tools, *icmptrain, *webmap, *cli, *anonymize, *bench, *cluster, *monitor, *bootstrap, *store, *crawl, *report, *gnutella, *engine, *frontier, *node]
        node:
          files: ["${config-path}/node/**", "!$test"]
          deny: [*tools, *icmptrain, *webmap, *cli, *anonymize, *bench, *cluster, *monitor, *bootstrap, *store, *crawl, *report, *gnutella, *engine, *frontier, *loop]
        frontier:
          files: ["${config-path}/frontier/**", "!$test"]
          deny: [*tools, *icmptrain, *webmap, *cli, *anonymize, *bench, *cluster, *monitor, *bootstrap, *store, *crawl, *report, *gnutella, *engine]
        engine:
          files: ["${config-path}/engine/**", "!$test"]
          deny: [*tools, *icmptrain, *webmap, *cli, *anonymize, *bench, *cluster, *monitor, *bootstrap, *store, *crawl, *report, *gnutella]
        gnutella:
          files: ["${config-path}/gnutella/**", "!$test"]
          deny: [*tools, *icmptrain, *webmap, *cli, *anonymize, *bench, *cluster, *monitor, *bootstrap, *store, *crawl, *report]
        report:
          files: ["${config-path}/report/**", "!$test"]
          deny: [*tools, *icmptrain, *webmap, *cli, *anonymize, *bench, *cluster, *monitor, *bootstrap, *store, *crawl]
        crawl:
          files: ["${config-path}/crawl/**", "!$test"]
          deny: [*tools, *icmptrain, *webmap, *cli, *anonymize, *bench, *cluster, *monitor, *bootstrap, *store]
        store:
          files: ["${config-path}/store/**", "!$test"]
          deny: [*tools, *icmptrain, *webmap, *cli, *anonymize, *bench, *cluster, *monitor, *bootstrap]
        bootstrap:
          files: ["${config-path}/bootstrap/**", "!$test"]
          deny: [*tools, *icmptrain, *webmap, *cli, *anonymize, *bench, *cluster, *monitor]
        monitor:
          files: ["${config-path}/monitor/**", "!$test"]
          deny: [*tools, *icmptrain, *webmap, *cli, *anonymize, *bench, *cluster]
        cluster:
          files: ["${config-path}/cluster/**", "!$test"]
          deny: [*tools, *cli, *anonymize, *bench, *monitor]
        bench:
          files: ["${config-path}/bench/**", "!$test"]
          deny: [*tools, *icmptrain, *webmap, *cli, *anonymize, *cluster, *monitor]
        webmap:
          files: ["${config-path}/webmap/**", "!$test"]
          deny: [*tools, *icmptrain, *cli, *anonymize, *bench, *cluster, *monitor, *bootstrap, *store, *crawl, *report, *gnutella, *engine]
        icmptrain:
          files: ["${config-path}/icmptrain/**", "!$test"]
          deny: [*tools, *webmap, *cli, *anonymize, *bench, *cluster, *monitor, *bootstrap, *store, *crawl, *report, *gnutella, *engine, *frontier, *node, *loop]
        flags:
          files: ["$all", "!${config-path}/cli/**"]
          deny: [{pkg: github.com/alecthomas/kong, desc: only cli reads a command line}]
    misspell:
      ignore-rules: [spelt]
  exclusions:
    presets: [std-error-handling]
issues:
  max-issues-per-linter: 0
  max-same-issues: 0
formatters:
  enable: [gofmt, goimports]
