stages:
  study:
    wdir: ../..
    cmd: scripts/sabatier study leaderboard
    deps:
      - data
      - src/sabatier
    params:
      - pipelines/leaderboard/params.yaml:
    outs:
      - pipelines/leaderboard/outputs/report.html
      - pipelines/leaderboard/outputs/tables
    metrics:
      - pipelines/leaderboard/outputs/metrics.json
