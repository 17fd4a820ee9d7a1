stages:
  tune:
    wdir: ../..
    cmd: scripts/sabatier tune --out pipelines/tune/outputs
    deps:
      - data
      - src/sabatier
    params:
      - pipelines/tune/params.yaml:
      - params.yaml:
    outs:  # not trials.db, which DVC would delete before a resume
      - pipelines/tune/outputs/params.yaml
      - pipelines/tune/outputs/report.html
      - pipelines/tune/outputs/tables
    metrics:
      - pipelines/tune/outputs/metrics.json

plots:
  - sweep-history:
      template: scatter
      x: trial
      y: {outputs/tables/trials.csv: valid_mae}
  - sweep-importance:
      template: bar_horizontal_sorted
      x: importance
      y: {outputs/tables/importance.csv: setting}
