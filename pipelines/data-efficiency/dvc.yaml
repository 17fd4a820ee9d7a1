stages:
  study:
    wdir: ../..
    cmd: scripts/sabatier study data-efficiency
    deps:
      - data
      - src/sabatier
    params:
      - pipelines/data-efficiency/params.yaml:
    outs:
      - pipelines/data-efficiency/outputs/report.html
      - pipelines/data-efficiency/outputs/tables
    metrics:
      - pipelines/data-efficiency/outputs/metrics.json
