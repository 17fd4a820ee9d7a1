stages:
  study:
    wdir: ../..
    cmd: scripts/sabatier study geometry
    deps:
      - data
      - src/sabatier
    params:
      - pipelines/geometry/params.yaml:
    outs:
      - pipelines/geometry/outputs/report.html
      - pipelines/geometry/outputs/tables
    metrics:
      - pipelines/geometry/outputs/metrics.json
