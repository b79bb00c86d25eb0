version: "2"

formatters:
  enable: [gofmt]

linters:
  default: standard
  enable: [depguard]
  settings:
    staticcheck:
      dot-import-whitelist: [github.com/sidecar/sidecar/tests/harness]
    # Imports point one way: gateway → session → agent → invoke → the leaves.
    depguard:
      rules:
        sdk:
          files: ["**/sdk/**"]
          deny:
            - &host { pkg: github.com/sidecar/sidecar/host, desc: only main.go joins the host and the plugins }
            - &plugins { pkg: github.com/sidecar/sidecar/plugins, desc: only main.go joins the host and the plugins }
        plugins:
          files: ["**/plugins/**"]
          deny: [*host]
        host:
          files: ["**/host/**"]
          deny: [*plugins]
        below-cli:
          files: ["**/host/**", "!**/host/cli/**"]
          deny:
            - { pkg: github.com/sidecar/sidecar/host/cli, desc: imports point down }
            - { pkg: github.com/sidecar/sidecar/host/gateway$, desc: imports point down }
        below-gateway:
          files: ["**/host/**", "!**/host/cli/**", "!**/host/gateway/**", "!**/host/slash/**"]
          deny:
            - { pkg: github.com/sidecar/sidecar/host/session, desc: imports point down }
        below-session:
          files: ["**/host/**", "!**/host/session/**"]
          deny:
            - { pkg: github.com/sidecar/sidecar/host/agent, desc: only a session runs the agent }
        below-agent:
          files: ["**/host/**", "!**/host/session/**", "!**/host/agent/**"]
          deny:
            - { pkg: github.com/sidecar/sidecar/host/invoke, desc: only a turn runs calls }
  exclusions:
    rules:
      # nhooyr.io/websocket is the project's chosen library; it is deprecated only because it was renamed.
      - linters: [staticcheck]
        text: "SA1019: .*websocket"

issues:
  max-issues-per-linter: 0
  max-same-issues: 0
