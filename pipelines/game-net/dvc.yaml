stages:
  study:
    wdir: ../..
    cmd: scripts/sabatier study game-net
    deps:
      - data
      - src/sabatier
    params:
      - pipelines/game-net/params.yaml:
    outs:
      - pipelines/game-net/outputs/report.html
      - pipelines/game-net/outputs/tables
    metrics:
      - pipelines/game-net/outputs/metrics.json
