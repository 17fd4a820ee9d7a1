stages:
  study:
    wdir: ../..
    cmd: scripts/sabatier study size-transfer
    deps:
      - data
      - src/sabatier
    params:
      - pipelines/size-transfer/params.yaml:
    outs:
      - pipelines/size-transfer/outputs/report.html
      - pipelines/size-transfer/outputs/tables
    metrics:
      - pipelines/size-transfer/outputs/metrics.json
