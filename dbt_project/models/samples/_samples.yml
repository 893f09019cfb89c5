models:
  - name: int_presences
    description: One row a usable landslide whose point lies on a searched cell.
  - name: int_absences
    description: One row an absence, as many as there are presences, each in a cell of its own.

  - name: samples
    description: A model's sample, one row a presence or absence. Ids count from 1, presences first.
    data_tests:
      - unique_per_key:
          arguments:
            columns: [tile_id, cell]
          config:
            where: not is_landslide
      - holds:
          name: presences_name_their_record
          arguments:
            condition: is_landslide = (record_no is not null)
    columns:
      - name: geom
        description: The landslide's point, or the centre of the absence's cell.
      - name: cell
        description: The cell's number in its tile, row by row from 0.

unit_tests:
  - name: absences_follow_presences_and_sit_at_cell_centres
    model: samples
    given:
      - input: ref('stg_grid')
        format: sql
        fixture: grid_of_4_by_4
      - input: ref('int_presences')
        format: sql
        rows: |
          select 'b' as inventory, 7 as record_no, st_point(1, 39, 32633) as point,
            0 as tile_id, 0 as cell
      - input: ref('int_absences')
        format: sql
        rows: select 0 as tile_id, 258 as cell, 1 as rank
    expect:
      format: sql
      rows: |
        select * from (values
          (1, true, st_point(1, 39, 32633), 0, 0, 'b', 7),
          (2, false, st_point(25, 25, 32633), 0, 258, null, null)
        ) as samples (sample_id, is_landslide, geom, tile_id, cell, inventory, record_no)

  - name: absences_fall_on_free_cells_only
    model: int_absences
    overrides:
      macros:
        job: >
          select '{"seed":1}'::jsonb as settings,
          '{"mask":"00000000000000000000000000000001"}'::jsonb as parents
    given:
      - input: ref('int_presences')
        format: sql
        rows: select * from generate_series(1, 3)
      - input: ref('masks')
        format: sql
        rows: |
          select '00000000000000000000000000000001'::uuid as key, 0 as tile_id,
            lsm_core.mask_of('{[2,4), [65535,65536)}') as landslide_free
    expect:
      rows:
        - {cell: 2}
        - {cell: 3}
        - {cell: 65535}
