version: "2"

run:
  build-tags: [field, full]
  timeout: 60m

linters:
  default: standard
  enable:
    - bodyclose
    - copyloopvar
    - depguard
    - errorlint
    - ginkgolinter
    - misspell
    - nolintlint
    - revive
    - unconvert
    - usestdlibvars
    - wastedassign
  settings:
    # The layers of docs/architecture.md: each imports only from those below it.
    depguard:
      rules:
        application:
          list-mode: lax
          files: ["**/internal/app/**", "!$test"]
          deny:
            - pkg: github.com/mcp-conform/mcp-conform/internal/cli
            - pkg: github.com/mcp-conform/mcp-conform/conformtest
        checks:
          list-mode: lax
          files: ["**/suites/**", "**/internal/scenario/**", "**/internal/customschema/**", "**/internal/paramheader/**", "!$test"]
          deny:
            - pkg: github.com/mcp-conform/mcp-conform/internal/app
            - pkg: github.com/mcp-conform/mcp-conform/internal/cli
            - pkg: github.com/mcp-conform/mcp-conform/conformtest
        areas-and-drivers:
          list-mode: lax
          files: ["**/suites/*/**", "**/internal/scenario/**", "**/internal/customschema/**", "!$test"]
          allow:
            - github.com/mcp-conform/mcp-conform/suites/internal
          deny:
            - pkg: github.com/mcp-conform/mcp-conform/suites
        harness:
          list-mode: lax
          files: ["**/harness/**", "!$test"]
          deny:
            - pkg: github.com/mcp-conform/mcp-conform/suites
            - pkg: github.com/mcp-conform/mcp-conform/schemas
            - pkg: github.com/mcp-conform/mcp-conform/conformtest
            - pkg: github.com/mcp-conform/mcp-conform/internal/app
            - pkg: github.com/mcp-conform/mcp-conform/internal/cli
            - pkg: github.com/mcp-conform/mcp-conform/internal/scenario
            - pkg: github.com/mcp-conform/mcp-conform/internal/customschema
            - pkg: github.com/mcp-conform/mcp-conform/internal/paramheader
        runner-and-judge:
          list-mode: lax
          files: ["**/harness/internal/runner/**", "**/harness/internal/judge/**", "!$test"]
          allow:
            - github.com/mcp-conform/mcp-conform/harness/transcript
            - github.com/mcp-conform/mcp-conform/harness/internal/limits
          deny:
            - pkg: github.com/mcp-conform/mcp-conform/harness
            - pkg: github.com/mcp-conform/mcp-conform/internal/proctree
        recorder-and-replay:
          list-mode: lax
          files: ["**/harness/recorder/**", "**/harness/internal/replay/**", "!$test"]
          allow:
            - github.com/mcp-conform/mcp-conform/harness/transcript
            - github.com/mcp-conform/mcp-conform/harness/internal/limits
            - github.com/mcp-conform/mcp-conform/harness/internal/transport
            - github.com/mcp-conform/mcp-conform/harness/internal/judge
          deny:
            - pkg: github.com/mcp-conform/mcp-conform/harness
        discovery:
          list-mode: lax
          files: ["**/harness/internal/discovery/**", "!$test"]
          deny:
            - pkg: github.com/mcp-conform/mcp-conform/harness/internal/judge
            - pkg: github.com/mcp-conform/mcp-conform/harness/internal/runner
        client:
          list-mode: lax
          files: ["**/harness/internal/client/**", "!$test"]
          deny:
            - pkg: github.com/mcp-conform/mcp-conform/harness/internal/judge
            - pkg: github.com/mcp-conform/mcp-conform/harness/internal/runner
            - pkg: github.com/mcp-conform/mcp-conform/harness/internal/discovery
        transport:
          list-mode: lax
          files: ["**/harness/internal/transport/**", "**/harness/internal/limits/**", "**/harness/transcript/**", "!$test"]
          allow:
            - github.com/mcp-conform/mcp-conform/harness/transcript
            - github.com/mcp-conform/mcp-conform/harness/internal/limits
          deny:
            - pkg: github.com/mcp-conform/mcp-conform/harness
        foundation:
          list-mode: lax
          files: ["**/reports/**", "**/contracts/**", "**/schemas/**", "**/spec/**", "**/internal/{buildinfo,display,jsonschema,jsontree,origin,proctree,secret,text,userfile}/**", "!$test"]
          deny:
            - pkg: github.com/mcp-conform/mcp-conform/harness
            - pkg: github.com/mcp-conform/mcp-conform/suites
            - pkg: github.com/mcp-conform/mcp-conform/conformtest
            - pkg: github.com/mcp-conform/mcp-conform/internal/app
            - pkg: github.com/mcp-conform/mcp-conform/internal/cli
            - pkg: github.com/mcp-conform/mcp-conform/internal/scenario
            - pkg: github.com/mcp-conform/mcp-conform/internal/customschema
            - pkg: github.com/mcp-conform/mcp-conform/internal/paramheader
        specimen:
          list-mode: lax
          files: ["**/internal/specimen/**", "!$test"]
          allow:
            - github.com/mcp-conform/mcp-conform/internal/specimen
          deny:
            - pkg: github.com/mcp-conform/mcp-conform
    revive:
      rules:
        - name: exported
        - name: package-comments
        - name: unused-parameter
        - name: var-naming
    staticcheck:
      dot-import-whitelist:
        - github.com/onsi/ginkgo/v2
        - github.com/onsi/gomega
  exclusions:
    rules:
      # The specimen exports its insides only so that its faults can change them.
      - path: internal/specimen/
        text: "exported: exported"

formatters:
  enable: [gofmt]

issues:
  max-issues-per-linter: 0
  max-same-issues: 0
