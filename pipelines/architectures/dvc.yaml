stages:
  study:
    wdir: ../..
    cmd: scripts/sabatier study architectures
    deps:
      - data
      - src/sabatier
    params:
      - pipelines/architectures/params.yaml:
    outs:
      - pipelines/architectures/outputs/report.html
      - pipelines/architectures/outputs/tables
    metrics:
      - pipelines/architectures/outputs/metrics.json
