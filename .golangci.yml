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
      rules:
        gompi:
          files: ["!**/mpi/*.go"]
          deny:
            - pkg: github.com/sbromberger/gompi
              desc: only package mpi may import gompi
        imports-point-one-way:
          files:
            - "**/mpi/**"
            - "**/toast/**"
            - "**/tiles/**"
            - "**/gradient/**"
            - "**/multigrid/**"
            - "**/reproject/**"
            - "**/jobs/**"
            - "**/internal/format/**"
            - "!$test"
          deny:
            - {pkg: github.com/terasweep/terasweep/internal/sky, desc: a phase}
            - {pkg: github.com/terasweep/terasweep/internal/earth, desc: a phase}
            - {pkg: github.com/terasweep/terasweep/internal/events, desc: a phase}
            - {pkg: github.com/terasweep/terasweep/internal/script, desc: a phase}
            - {pkg: github.com/terasweep/terasweep/internal/farm, desc: a phase}
        sky-imports-no-other-phase:
          files: ["**/internal/sky/**", "!$test"]
          deny:
            - {pkg: github.com/terasweep/terasweep/internal/earth, desc: another phase}
            - {pkg: github.com/terasweep/terasweep/internal/events, desc: another phase}
            - {pkg: github.com/terasweep/terasweep/internal/script, desc: another phase}
            - {pkg: github.com/terasweep/terasweep/internal/farm, desc: another phase}
        earth-imports-no-other-phase:
          files: ["**/internal/earth/**", "!$test"]
          deny:
            - {pkg: github.com/terasweep/terasweep/internal/sky, desc: another phase}
            - {pkg: github.com/terasweep/terasweep/internal/events, desc: another phase}
            - {pkg: github.com/terasweep/terasweep/internal/script, desc: another phase}
            - {pkg: github.com/terasweep/terasweep/internal/farm, desc: another phase}
        events-imports-no-other-phase:
          files: ["**/internal/events/**", "!$test"]
          deny:
            - {pkg: github.com/terasweep/terasweep/internal/sky, desc: another phase}
            - {pkg: github.com/terasweep/terasweep/internal/earth, desc: another phase}
            - {pkg: github.com/terasweep/terasweep/internal/script, desc: another phase}
            - {pkg: github.com/terasweep/terasweep/internal/farm, desc: another phase}
        script-imports-no-other-phase:
          files: ["**/internal/script/**", "!$test"]
          deny:
            - {pkg: github.com/terasweep/terasweep/internal/sky, desc: another phase}
            - {pkg: github.com/terasweep/terasweep/internal/earth, desc: another phase}
            - {pkg: github.com/terasweep/terasweep/internal/events, desc: another phase}
            - {pkg: github.com/terasweep/terasweep/internal/farm, desc: another phase}
        farm-imports-no-other-phase:
          files: ["**/internal/farm/**", "!$test"]
          deny:
            - {pkg: github.com/terasweep/terasweep/internal/sky, desc: another phase}
            - {pkg: github.com/terasweep/terasweep/internal/earth, desc: another phase}
            - {pkg: github.com/terasweep/terasweep/internal/events, desc: another phase}
            - {pkg: github.com/terasweep/terasweep/internal/script, desc: another phase}

formatters:
  enable: [gofmt]

issues:
  max-issues-per-linter: 0
  max-same-issues: 0
