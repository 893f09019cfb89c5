models:
  - name: int_design_landslides
    description: One row a record of a model's inventories, with its part and any simulated bias.
  - name: int_selected_cells
    description: One row for each landslide cell that passes the design's selections.
  - name: int_presences
    description: One row a presence, with its stratum.
  - name: int_demands
    description: One row a part and stratum, with the number of absences that it wants.
  - name: int_absences
    description: One row an absence, in the order drawn.

  - name: presences
    description: >
      One row for each landslide cell that a design takes, and one with the reason for each record
      that gives none.
    data_tests:
      - unique_per_key:
          arguments:
            columns: [inventory, record_no]
          config:
            where: excluded_reason is not null

  - name: samples
    description: A sample, one row a presence or absence. Ids count from 1, presences first.
    data_tests:
      - unique_per_key:
          arguments:
            columns: [part, tile_id, cell]
          config:
            where: not is_landslide
      - holds:
          name: presences_name_their_record
          arguments:
            condition: is_landslide = (record_no is not null)
    columns:
      - name: geom
        description: The landslide's point, or the centre of the cell.
      - name: cell
        description: The cell's number in its tile, row by row from 0.

unit_tests:
  - name: a_count_is_shared_out_by_largest_remainder
    model: int_demands
    overrides:
      macros:
        job: select '{"count":10,"ratio":1,"every_cell":false}'::jsonb as settings
    given:
      - input: ref('int_presences')
        format: sql
        rows: select '' as part, unnest('{1, 2, 2, 3, 3, 3, 3}'::real[]) as stratum
    expect:
      rows:
        - {stratum: 1, wanted: 1}
        - {stratum: 2, wanted: 3}
        - {stratum: 3, wanted: 6}

  - name: absences_fall_on_free_cells_only
    model: int_absences
    overrides:
      macros:
        job: >
          select '{"seed":1,"spacing_m":0,"every_cell":false}'::jsonb as settings,
          '{"sample_masks":"00000000000000000000000000000001"}'::jsonb as parents
    given:
      - input: ref('stg_grid')
        format: sql
        fixture: grid_of_4_by_4
      - input: ref('int_demands')
        format: sql
        rows: select '' as part, null::real as stratum, 1 as demand, 3 as wanted
      - input: ref('sample_masks')
        format: sql
        rows: |
          select '00000000000000000000000000000001'::uuid as key, '' as part, 0 as tile_id,
            lsm_core.mask_of('{[2,4), [65535,65536)}') as landslide_free
    expect:
      rows:
        - {cell: 2}
        - {cell: 3}
        - {cell: 65535}
