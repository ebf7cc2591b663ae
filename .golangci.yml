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
            - {pkg: openclaw-ws/openclaw/workspace, desc: only the packages under workspace combine the others}
            - {pkg: openclaw-ws/openclaw/cmd, desc: nothing imports cmd}
        # The layers under workspace, as docs/architecture.md draws them. None imports one above it.
        files:
          files: ["**/workspace/*.go", "**/workspace/{transcript,config,archive,sandbox}/**"]
          deny:
            - {pkg: openclaw-ws/openclaw/gitops, desc: a workspace's files know nothing of git objects}
            - {pkg: openclaw-ws/openclaw/secrets, desc: a workspace's files know nothing of the scanner}
        pure:
          files: ["**/workspace/{guard,merge}/**", "!$test"]
          list-mode: lax
          deny:
            - {pkg: os, desc: the guard and the merge only compute}
            - {pkg: openclaw-ws/openclaw/internal/disk, desc: the guard and the merge only compute}
            - {pkg: openclaw-ws/openclaw/workspace/store, desc: the guard and the merge only compute}
            - {pkg: openclaw-ws/openclaw/workspace/machine, desc: the guard and the merge only compute}
        state:
          files: ["**/workspace/{report,store,snapshot,vault,machine}/**"]
          deny:
            - {pkg: openclaw-ws/openclaw/workspace/audit, desc: state comes below the steps}
            - {pkg: openclaw-ws/openclaw/workspace/coverage, desc: state comes below the steps}
            - {pkg: openclaw-ws/openclaw/workspace/guard, desc: state comes below the steps}
            - {pkg: openclaw-ws/openclaw/workspace/merge, desc: state comes below the steps}
            - {pkg: openclaw-ws/openclaw/workspace/replica, desc: state comes below the steps}
            - {pkg: openclaw-ws/openclaw/workspace/restore, desc: state comes below the steps}
        steps:
          files: ["**/workspace/**", "!**/workspace/{backup,recovery,choice,enrol}/**"]
          deny:
            - {pkg: openclaw-ws/openclaw/workspace/backup, desc: steps come below the jobs}
            - {pkg: openclaw-ws/openclaw/workspace/recovery, desc: steps come below the jobs}
            - {pkg: openclaw-ws/openclaw/workspace/choice, desc: steps come below the jobs}
            - {pkg: openclaw-ws/openclaw/workspace/enrol, desc: steps come below the jobs}
        backup:
          files: ["**/workspace/backup/**"]
          deny: [{pkg: openclaw-ws/openclaw/workspace/restore, desc: a backup writes no file of the user's}]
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
