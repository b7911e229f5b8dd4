version: 2
project_name: mcp-conform

before:
  hooks:
    - .ci/package-extras .ci/cache/extras

builds:
  - main: ./cmd/mcp-conform
    env: [CGO_ENABLED=0]
    goos: [linux, darwin, windows]
    goarch: [amd64, arm64]
    flags: [-trimpath]
    ldflags:
      - -s -w -X github.com/mcp-conform/mcp-conform/internal/buildinfo.stamped=v{{ .Version }}
    mod_timestamp: "{{ .CommitTimestamp }}"
    hooks:
      post: >-
        .ci/cache/extras/packaging -platform {{ .Os }}/{{ .Arch }} -version {{ .Version }} -binary "{{ .Path }}"
        -licenses .ci/cache/extras/THIRD-PARTY-LICENSES -out dist/packages

archives:
  # Without the version, releases/latest/download/NAME stays a valid address. The Action's install.sh spells these names too.
  - name_template: "{{ .ProjectName }}_{{ .Os }}_{{ .Arch }}"
    formats: [tar.gz]
    format_overrides:
      - goos: windows
        formats: [zip]
    files:
      - LICENSE
      - README*
      - docs/*.md
      - src: .ci/cache/extras/completions/*
        dst: completions
      - src: .ci/cache/extras/THIRD-PARTY-LICENSES
        strip_parent: true

checksum:
  name_template: checksums.txt
  algorithm: sha256
  extra_files:
    - glob: dist/packages/*

release:
  github:
    owner: mcp-conform
    name: mcp-conform
  prerelease: auto
  extra_files:
    - glob: dist/packages/*
