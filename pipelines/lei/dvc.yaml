stages:
  study:
    wdir: ../..
    cmd: scripts/sabatier study lei
    deps:
      - data
      - src/sabatier
    params:
      - pipelines/lei/params.yaml:
    outs:
      - pipelines/lei/outputs/report.html
      - pipelines/lei/outputs/tables
    metrics:
      - pipelines/lei/outputs/metrics.json
