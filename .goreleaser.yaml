version: 2
project_name: openclaw-ws

before:
  hooks:
    - go run ./cmd/manual .release

builds:
  - binary: openclaw
    env: [CGO_ENABLED=0]
    goos: [linux, darwin, windows]
    goarch: [amd64, arm64]
    flags: [-trimpath]
    ldflags: ["-s -w -X openclaw-ws/openclaw/cmd.version={{ .Version }}"]
    hooks:
      # The second name, for machines where the OpenClaw runtime has the first.
      post: cp {{ .Path }} {{ dir .Path }}/openclaw-ws{{ .Ext }}

archives:
  - formats: [tar.gz]
    format_overrides: [{goos: windows, formats: [zip]}]
    files:
      - README.md
      - CHANGELOG.md
      - docs/*
      - {src: "{{ dir .ArtifactPath }}/openclaw-ws*", strip_parent: true}
      - {src: .release/THIRD_PARTY_NOTICES, strip_parent: true}
      - {src: .release/man, dst: man}
      - {src: .release/completions, dst: completions}

nfpms:
  - formats: [deb]
    description: Back up, restore and move an OpenClaw agent's workspace
    maintainer: The openclaw-ws project
    section: utils
    suggests: [openssh-client]
    # Not /usr/bin, where npm may keep the runtime under the same name. The script links it there if that is safe.
    bindir: /usr/lib/openclaw-ws
    scripts: {postinstall: .ci/deb/postinst, preremove: .ci/deb/prerm}
    contents:
      - {src: /usr/lib/openclaw-ws/openclaw, dst: /usr/bin/openclaw-ws, type: symlink}
      - {src: .release/man/*, dst: /usr/share/man/man1/}
      - {src: .release/completions/openclaw.bash, dst: /usr/lib/openclaw-ws/openclaw.bash}
      - {src: .release/completions/openclaw-ws.bash, dst: /usr/share/bash-completion/completions/openclaw-ws}
      - {src: .release/completions/openclaw-ws.zsh, dst: /usr/share/zsh/vendor-completions/_openclaw-ws}
      - {src: .release/completions/openclaw-ws.fish, dst: /usr/share/fish/vendor_completions.d/openclaw-ws.fish}
      - {src: .release/THIRD_PARTY_NOTICES, dst: /usr/share/doc/openclaw-ws/THIRD_PARTY_NOTICES}

checksum:
  name_template: checksums.txt

snapshot:
  version_template: "{{ .Version }}-snapshot.{{ .ShortCommit }}"

changelog: {disable: true}
release: {disable: true}
