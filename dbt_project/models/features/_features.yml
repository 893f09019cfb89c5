models:
  - name: features
    description: >
      The feature table, stored by column: one row holds one predictor's values at the samples in
      one tile. The view lsm.features unfolds it.
    data_tests:
      - holds:
          name: every_sample_has_every_predictor
          arguments:
            condition: >
              cardinality(cell_values) = cardinality(sample_ids)
              and array_position(cell_values, null) is null
    columns:
      - name: predictor
        description: The layer's name. "(slope)" is the DEM's slope, which the baselines need.
      - name: cell_values
        description: The values, in the order of sample_ids.

exposures:
  - name: fit
    type: ml
    description: Python fits and cross-validates each model on these, and maps its mask.
    owner: {name: lsmdb}
    depends_on: [ref('features'), ref('samples'), ref('masks'), ref('classes')]
