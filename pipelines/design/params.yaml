name: design-example  # registered as sabatier-<name>

design:
  # Made-up numbers from make_example.py, not DFT. Put the path of your own table here.
  table: synthetic_example.csv
  sites: [M, X]
  categories: [support]
  targets: ["E_form<0", "G_ads<0", "G_step<0.7"]
  sheets: []        # of a workbook; all of them if empty
  pool_sheets: false  # true if the sheets are parts of one table, even where they disagree
  elements: {}      # what to try on a site, such as {M: [Fe, Co, Ni]}; by default, the table's
  symmetric: false  # true if A-B is the same catalyst as B-A
  preset: null      # or cobalt-phosphide, with empty sites, categories and targets
  compare: true     # the paper's 14 regressors on 50 splits
  batch: 10
  seed: 0
