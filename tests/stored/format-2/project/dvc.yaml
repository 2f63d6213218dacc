# Stages read params.yaml, which `compose` writes from conf/. Their source is a dependency by way
# of the hashes in outputs/code, so this file also serves projects that use an installed package.
stages:
  seed: # data.dvc depends on these two markers, so data/ is filled before DVC looks for it
    cmd: pilewright stage seed
    always_changed: true
    outs:
      - outputs/seeded/a: {cache: false}
      - outputs/seeded/b: {cache: false}

  compose:
    cmd: pilewright stage compose
    always_changed: true
    outs:
      - params.yaml: {cache: false, persist: true}
      - outputs/code: {cache: false}

  prepare:
    foreach: &tasks
      anchor: anchors
      pile: piles
      nails: nails
    do:
      cmd: pilewright stage prepare ${key}
      deps:
        - data/${item}
        - outputs/code/${key}
      params: [search.folds, "${key}.holdout"] # to refuse too few tests before any training
      outs:
        - outputs/${key}/tests

  train:
    foreach: *tasks
    do:
      cmd: pilewright stage train ${key}
      deps:
        - outputs/${key}/tests
        - outputs/code/${key}
      params: [experiment_name, seed, search, evaluation, "${key}"]
      outs:
        - outputs/${key}/run/run.json
        - outputs/${key}/run/sections.json
        - outputs/${key}/run/predictions.parquet
        - outputs/${key}/run/trials
        - outputs/${key}/run/models
      metrics:
        - outputs/${key}/metrics.json
      plots:
        - outputs/${key}/held_out.csv:
            {template: scatter, x: measured, y: predicted, title: "Held-out ${key} tests"}
        - outputs/${key}/convergence.csv:
            {template: linear, x: iteration, y: best, title: "The ${key} swarm's best score"}

  report:
    foreach: *tasks
    do:
      cmd: pilewright stage report ${key}
      deps:
        - outputs/${key}/run/run.json
        - outputs/${key}/run/sections.json
        - outputs/code/reporting
      outs:
        - outputs/${key}/run/report

  register: # always runs, because the store may lack a run that DVC has cached
    foreach: *tasks
    do:
      cmd: pilewright stage register ${key}
      always_changed: true
      deps:
        - outputs/${key}/run/report
      outs:
        - outputs/receipts/${key}.json: {cache: false}

  summary:
    cmd: pilewright stage summary
    always_changed: true
    deps:
      - outputs/receipts
