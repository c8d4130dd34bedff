version: "2"

linters:
  default: standard
  enable: [copyloopvar, depguard, errorlint, gocritic, nolintlint, unconvert, usetesting]
  exclusions:
    presets: [std-error-handling]
  settings:
    gocritic:
      # Both misfire on the code that cgo generates.
      disabled-checks: [dupSubExpr, dupImport]
    depguard:
      # Imports point one way: cmd, then the jobs, then the engine and the services, then mpi and toast.
      rules:
        gompi:
          files: ["!**/mpi/*.go"]
          deny: [{pkg: github.com/sbromberger/gompi, desc: only package mpi may import gompi}]
        base:
          list-mode: lax
          files: ["**/mpi/**", "**/toast/**", "!$test"]
          deny: [{pkg: github.com/terasweep/terasweep, desc: it stands alone}]
        numerics:
          list-mode: lax
          files: ["**/tiles/**", "**/gradient/**", "**/multigrid/**", "**/reproject/**", "!$test"]
          allow:
            - github.com/terasweep/terasweep/mpi
            - github.com/terasweep/terasweep/toast
            - github.com/terasweep/terasweep/multigrid
            - github.com/terasweep/terasweep/internal/files
            - github.com/terasweep/terasweep/internal/format/fastpng
            - github.com/terasweep/terasweep/internal/planes
            - github.com/terasweep/terasweep/internal/ranks
          deny: [{pkg: github.com/terasweep/terasweep, desc: numerics know no job and no engine}]
        services:
          list-mode: lax
          files: ["**/internal/files/**", "**/internal/format/**", "**/internal/page/**", "**/internal/planes/**", "**/internal/ranks/**", "**/internal/record/**", "**/internal/sandbox/**", "**/internal/user/**", "!$test"]
          allow:
            - github.com/terasweep/terasweep/mpi
            - github.com/terasweep/terasweep/toast
            - github.com/terasweep/terasweep/reproject
            - github.com/terasweep/terasweep/internal/files
            - github.com/terasweep/terasweep/internal/format
            - github.com/terasweep/terasweep/internal/page
            - github.com/terasweep/terasweep/internal/planes
            - github.com/terasweep/terasweep/internal/ranks
            - github.com/terasweep/terasweep/internal/record
            - github.com/terasweep/terasweep/internal/user
          deny: [{pkg: github.com/terasweep/terasweep, desc: a service knows no job and no engine}]
        engine:
          list-mode: lax
          files: ["**/jobs/**", "!$test"]
          allow:
            - github.com/terasweep/terasweep/internal/planes/memo
            - github.com/terasweep/terasweep/mpi
            - github.com/terasweep/terasweep/internal/files
            - github.com/terasweep/terasweep/internal/page
            - github.com/terasweep/terasweep/internal/ranks
            - github.com/terasweep/terasweep/internal/record
            - github.com/terasweep/terasweep/internal/user
          deny: [{pkg: github.com/terasweep/terasweep, desc: the engine knows no job}]
        sky:
          files: ["**/internal/sky/**", "!$test"]
          deny:
            - {pkg: github.com/terasweep/terasweep/internal/solve, desc: another job}
            - {pkg: github.com/terasweep/terasweep/internal/earth, desc: another job}
            - {pkg: github.com/terasweep/terasweep/internal/events, desc: another job}
            - {pkg: github.com/terasweep/terasweep/internal/script, desc: another job}
            - {pkg: github.com/terasweep/terasweep/internal/sweep, desc: another job}
            - {pkg: github.com/terasweep/terasweep/internal/farm, desc: another job}
            - {pkg: github.com/terasweep/terasweep/internal/cluster, desc: another job}
            - {pkg: github.com/terasweep/terasweep/internal/synth, desc: another job}
            - {pkg: github.com/terasweep/terasweep/internal/testkit, desc: another job}
        solve:
          files: ["**/internal/solve/**", "!$test"]
          deny:
            - {pkg: github.com/terasweep/terasweep/internal/sky, desc: another job}
            - {pkg: github.com/terasweep/terasweep/internal/earth, desc: another job}
            - {pkg: github.com/terasweep/terasweep/internal/events, desc: another job}
            - {pkg: github.com/terasweep/terasweep/internal/script, desc: another job}
            - {pkg: github.com/terasweep/terasweep/internal/sweep, desc: another job}
            - {pkg: github.com/terasweep/terasweep/internal/farm, desc: another job}
            - {pkg: github.com/terasweep/terasweep/internal/cluster, desc: another job}
            - {pkg: github.com/terasweep/terasweep/internal/synth, desc: another job}
            - {pkg: github.com/terasweep/terasweep/internal/testkit, desc: another job}
        earth:
          files: ["**/internal/earth/**", "!$test"]
          deny:
            - {pkg: github.com/terasweep/terasweep/internal/sky, desc: another job}
            - {pkg: github.com/terasweep/terasweep/internal/solve, desc: another job}
            - {pkg: github.com/terasweep/terasweep/internal/events, desc: another job}
            - {pkg: github.com/terasweep/terasweep/internal/script, desc: another job}
            - {pkg: github.com/terasweep/terasweep/internal/sweep, desc: another job}
            - {pkg: github.com/terasweep/terasweep/internal/farm, desc: another job}
            - {pkg: github.com/terasweep/terasweep/internal/cluster, desc: another job}
            - {pkg: github.com/terasweep/terasweep/internal/synth, desc: another job}
            - {pkg: github.com/terasweep/terasweep/internal/testkit, desc: another job}
        events:
          files: ["**/internal/events/**", "!$test"]
          deny:
            - {pkg: github.com/terasweep/terasweep/internal/sky, desc: another job}
            - {pkg: github.com/terasweep/terasweep/internal/solve, desc: another job}
            - {pkg: github.com/terasweep/terasweep/internal/earth, desc: another job}
            - {pkg: github.com/terasweep/terasweep/internal/script, desc: another job}
            - {pkg: github.com/terasweep/terasweep/internal/sweep, desc: another job}
            - {pkg: github.com/terasweep/terasweep/internal/farm, desc: another job}
            - {pkg: github.com/terasweep/terasweep/internal/cluster, desc: another job}
            - {pkg: github.com/terasweep/terasweep/internal/synth, desc: another job}
            - {pkg: github.com/terasweep/terasweep/internal/testkit, desc: another job}
        script:
          files: ["**/internal/script/**", "!$test"]
          deny:
            - {pkg: github.com/terasweep/terasweep/internal/sky, desc: another job}
            - {pkg: github.com/terasweep/terasweep/internal/solve, desc: another job}
            - {pkg: github.com/terasweep/terasweep/internal/earth, desc: another job}
            - {pkg: github.com/terasweep/terasweep/internal/events, desc: another job}
            - {pkg: github.com/terasweep/terasweep/internal/sweep, desc: another job}
            - {pkg: github.com/terasweep/terasweep/internal/farm, desc: another job}
            - {pkg: github.com/terasweep/terasweep/internal/cluster, desc: another job}
            - {pkg: github.com/terasweep/terasweep/internal/synth, desc: another job}
            - {pkg: github.com/terasweep/terasweep/internal/testkit, desc: another job}
        sweep:
          files: ["**/internal/sweep/**", "!$test"]
          deny:
            - {pkg: github.com/terasweep/terasweep/internal/sky, desc: another job}
            - {pkg: github.com/terasweep/terasweep/internal/solve, desc: another job}
            - {pkg: github.com/terasweep/terasweep/internal/earth, desc: another job}
            - {pkg: github.com/terasweep/terasweep/internal/events, desc: another job}
            - {pkg: github.com/terasweep/terasweep/internal/script, desc: another job}
            - {pkg: github.com/terasweep/terasweep/internal/farm, desc: another job}
            - {pkg: github.com/terasweep/terasweep/internal/cluster, desc: another job}
            - {pkg: github.com/terasweep/terasweep/internal/synth, desc: another job}
            - {pkg: github.com/terasweep/terasweep/internal/testkit, desc: another job}
        farm:
          files: ["**/internal/farm/**", "!$test"]
          deny:
            - {pkg: github.com/terasweep/terasweep/internal/sky, desc: another job}
            - {pkg: github.com/terasweep/terasweep/internal/solve, desc: another job}
            - {pkg: github.com/terasweep/terasweep/internal/earth, desc: another job}
            - {pkg: github.com/terasweep/terasweep/internal/events, desc: another job}
            - {pkg: github.com/terasweep/terasweep/internal/script, desc: another job}
            - {pkg: github.com/terasweep/terasweep/internal/sweep, desc: another job}
            - {pkg: github.com/terasweep/terasweep/internal/synth, desc: another job}
            - {pkg: github.com/terasweep/terasweep/internal/testkit, desc: another job}
            - {pkg: github.com/terasweep/terasweep/internal/cluster/doctor, desc: another job}
            - {pkg: github.com/terasweep/terasweep/internal/cluster/scale, desc: another job}
        cluster:
          files: ["**/internal/cluster/**", "!$test"]
          deny:
            - {pkg: github.com/terasweep/terasweep/internal/sky, desc: another job}
            - {pkg: github.com/terasweep/terasweep/internal/solve, desc: another job}
            - {pkg: github.com/terasweep/terasweep/internal/earth, desc: another job}
            - {pkg: github.com/terasweep/terasweep/internal/events, desc: another job}
            - {pkg: github.com/terasweep/terasweep/internal/script, desc: another job}
            - {pkg: github.com/terasweep/terasweep/internal/sweep, desc: another job}
            - {pkg: github.com/terasweep/terasweep/internal/farm, desc: another job}
            - {pkg: github.com/terasweep/terasweep/internal/synth, desc: another job}
        portal:
          list-mode: lax
          files: ["**/internal/portal/**", "!$test"]
          allow:
            - github.com/terasweep/terasweep/internal/portal
            - github.com/terasweep/terasweep/internal/cluster/batch
            - github.com/terasweep/terasweep/internal/files
            - github.com/terasweep/terasweep/internal/format/dap
            - github.com/terasweep/terasweep/internal/page
            - github.com/terasweep/terasweep/internal/record
            - github.com/terasweep/terasweep/internal/sandbox
            - github.com/terasweep/terasweep/internal/user
          deny: [{pkg: github.com/terasweep/terasweep, desc: the portal starts jobs as processes}]
        synth:
          files: ["**/internal/synth/**", "!$test"]
          list-mode: lax
          allow: [github.com/terasweep/terasweep/internal/earth/calendar, github.com/terasweep/terasweep/internal/earth/et]
          deny:
            - {pkg: github.com/terasweep/terasweep/internal/sky, desc: a job}
            - {pkg: github.com/terasweep/terasweep/internal/solve, desc: a job}
            - {pkg: github.com/terasweep/terasweep/internal/earth, desc: a job}
            - {pkg: github.com/terasweep/terasweep/internal/events, desc: a job}
            - {pkg: github.com/terasweep/terasweep/internal/script, desc: a job}
            - {pkg: github.com/terasweep/terasweep/internal/sweep, desc: a job}
            - {pkg: github.com/terasweep/terasweep/internal/farm, desc: a job}
        testkit:
          list-mode: lax
          files: ["**/internal/testkit/**", "!$test"]
          allow:
            - github.com/terasweep/terasweep/internal/testkit
          deny: [{pkg: github.com/terasweep/terasweep, desc: the tests drive the binary}]
        # A new folder must be given its place above.
        unplaced:
          files: ["!**/cmd/**", "!**/mpi/**", "!**/toast/**", "!**/tiles/**", "!**/gradient/**", "!**/multigrid/**", "!**/reproject/**", "!**/jobs/**", "!**/internal/files/**", "!**/internal/format/**", "!**/internal/page/**", "!**/internal/planes/**", "!**/internal/ranks/**", "!**/internal/portal/**", "!**/internal/record/**", "!**/internal/sandbox/**", "!**/internal/user/**", "!**/internal/sky/**", "!**/internal/solve/**", "!**/internal/earth/**", "!**/internal/events/**", "!**/internal/script/**", "!**/internal/sweep/**", "!**/internal/farm/**", "!**/internal/cluster/**", "!**/internal/synth/**", "!**/internal/testkit/**"]
          deny: [{pkg: github.com/terasweep/terasweep, desc: this package is in no rule}]

formatters:
  enable: [gofmt]

issues:
  max-issues-per-linter: 0
  max-same-issues: 0
