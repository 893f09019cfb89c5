models:
  - name: int_source_classes
    description: One row a class of the layer to be recoded, with the rule that names it.
  - name: int_tiles_rasterised
    description: One row a tile of a polygon layer.
  - name: int_tiles_recoded
    description: One row a tile of a recoded layer.

  - name: classes
    description: >
      The classes of a layer. For a recoded layer, one row for each range of source values. Python
      writes the classes of loaded layers to the same table.
    data_tests:
      - unique_per_key:
          arguments:
            columns: [source_from]
          config:
            where: source_from is not null
    columns:
      - name: source_from
        description: The row holds for source values from here up to the next row's.
      - name: value
        description: The value of the class in the layer's tiles.
      - name: label
        description: The name of the class.

  - name: tiles
    description: >
      Rasterised and recoded layers, one row a tile. Python writes the DEM, raster layers, terrain
      factors and maps to the same table.
    data_tests:
      - holds:
          name: tiles_are_full_size
          arguments:
            condition: st_width(rast) = 256 and st_height(rast) = 256
    columns:
      - name: tile_id
        description: 65536 times the row of tiles, plus the column.
      - name: rast
        description: Float32 cells. Nodata is the lowest float32.

unit_tests:
  - name: merging_keeps_the_classes_that_no_rule_names
    model: classes
    overrides:
      macros:
        job: select '{"method":"merge","breaks":[]}'::jsonb as settings, '{}'::jsonb as parents
    given:
      - input: source('python', 'classes')
        rows: []
      - input: ref('int_source_classes')
        format: sql
        rows: |
          select value::real, label, rule::jsonb from (values
            (1, 'clay', '{"into":"soft"}'), (2, 'granite', null), (3, 'marl', '{"into":"soft"}')
          ) as classes (value, label, rule)
    expect:
      rows:
        - {source_from: 1, value: 2, label: soft}
        - {source_from: 2, value: 1, label: granite}
        - {source_from: 3, value: 2, label: soft}

  - name: midpoints_come_from_labels_or_rules
    model: classes
    overrides:
      macros:
        job: select '{"method":"midpoints","breaks":[]}'::jsonb as settings, '{}'::jsonb as parents
    given:
      - input: source('python', 'classes')
        rows: []
      - input: ref('int_source_classes')
        format: sql
        rows: |
          select value::real, label, rule::jsonb from (values
            (1, '0-30 cm', null), (2, '30° – 45.5°', null), (3, '-4 to -2', null),
            (4, 'deep', '{"low":60,"high":120}')
          ) as classes (value, label, rule)
    expect:
      rows:
        - {source_from: 1, value: 15}
        - {source_from: 2, value: 37.75}
        - {source_from: 3, value: -3}
        - {source_from: 4, value: 90}

  - name: breaks_name_their_classes
    model: classes
    overrides:
      macros:
        job: select '{"method":"breaks","breaks":[5.0,12.5]}'::jsonb as settings, '{}'::jsonb as parents
    given:
      - input: source('python', 'classes')
        rows: []
      - input: ref('int_source_classes')
        format: sql
        rows: select 0::real as value, '' as label, null::jsonb as rule where false
    expect:
      rows:
        - {value: 1, label: below 5}
        - {value: 2, label: 5 to 12.5}
        - {value: 3, label: 12.5 and above}
