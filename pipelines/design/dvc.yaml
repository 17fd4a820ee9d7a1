stages:
  design:
    cmd: ../../scripts/sabatier design --params params.yaml --out outputs/design
    deps:
      - ${design.table}
      - ../../src/sabatier/chemistry/elements.csv
      - ../../src/sabatier/chemistry/elements.py
      - ../../src/sabatier/cli/design.py
      - ../../src/sabatier/data/cells.py
      - ../../src/sabatier/data/csv_writer.py
      - ../../src/sabatier/data/headers.py
      - ../../src/sabatier/data/tables.py
      - ../../src/sabatier/reports
      - ../../src/sabatier/screening/design
    params:
      - design
    outs:
      - outputs/design/report.html
      - outputs/design/candidates.csv
      - outputs/design/next_batch.csv
      - outputs/design/row_problems.csv
      - outputs/design/ten_fold_scores.csv
      - outputs/design/split_scores.csv
      - outputs/design/hit_rates.csv
      - outputs/design/importance.csv
      - outputs/design/design_settings.json
      - outputs/design/design_model.json
    metrics:
      - outputs/design/design_summary.json

  # DVC cannot see into the MLflow store, so this always runs. It adds only what the store lacks.
  register:
    cmd: ../../scripts/sabatier design --register ${name} --out outputs/design
    deps:
      - outputs/design/design_model.json
    always_changed: true
