version: "2"

linters:
  enable:
    - bodyclose
    - depguard
    - errorlint
    - forbidigo
    - gocritic
    - nilerr
    - nolintlint
    - unconvert
    - unparam
  settings:
    depguard:
      rules:
        go-git:
          files: ["$all", "!**/gitops/**"]
          deny: [{pkg: github.com/go-git/, desc: only gitops speaks git}]
        cobra:
          files: ["$all", "!**/cmd/**"]
          deny: [{pkg: github.com/spf13/, desc: only cmd has flags}]
        gocron:
          files: ["$all", "!**/scheduler/**"]
          deny: [{pkg: github.com/go-co-op/gocron, desc: only scheduler keeps time}]
        keyring:
          files: ["$all", "!**/secrets/keyring/**"]
          deny: [{pkg: github.com/zalando/go-keyring, desc: go through secrets/keyring}]
        ui:
          files: ["**/cmd/ui/**"]
          deny: [{pkg: openclaw-ws/, desc: ui knows nothing of what it shows}]
        leaves:
          files: ["**/gitops/**", "**/secrets/**", "**/scheduler/**"]
          deny:
            - {pkg: openclaw-ws/openclaw/workspace, desc: only workspace/backup combines the packages}
            - {pkg: openclaw-ws/openclaw/cmd, desc: nothing imports cmd}
        workspace:
          files: ["**/workspace/**", "!**/workspace/backup/**"]
          deny:
            - {pkg: openclaw-ws/openclaw/gitops, desc: only workspace/backup combines the packages}
            - {pkg: openclaw-ws/openclaw/secrets, desc: only workspace/backup combines the packages}
    forbidigo:
      forbid:
        - {pattern: '^(fmt\.Print.*|os\.(Stdout|Stderr|Getenv|LookupEnv|Environ))$', msg: only cmd prints or reads the environment}
    gocritic:
      disabled-checks: [ifElseChain, argOrder] # both misjudge short checks that are meant as written
    errcheck:
      # Closing what was only read, and removing what is only temporary, cannot lose anything.
      exclude-functions: [os.Remove, os.RemoveAll, fmt.Fprint, fmt.Fprintf, fmt.Fprintln]
  exclusions:
    rules:
      - {linters: [errcheck], source: '^\s*defer .*Close\('}
      - {linters: [forbidigo], path: '^cmd/|^internal/(bench|secreteval/train|testkit)/|_test\.go$'}

formatters:
  enable: [goimports]
  settings:
    goimports:
      local-prefixes: [openclaw-ws]

issues:
  max-issues-per-linter: 0
  max-same-issues: 0
