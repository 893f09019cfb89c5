models:
  - name: records
    description: >
      A snapshot of a shared inventory in the grid's CRS, one row a record. Python writes the records
      of files to the same table.
    columns:
      - name: review
        description: accepted, rejected or awaited. Null if the inventory asks for no review.

  - name: duplicates
    description: One row for each record that another source has too, with the one that wins.
    data_tests:
      - holds:
          name: no_record_is_its_own_duplicate
          arguments:
            condition: (inventory, record_no) != (winner_inventory, winner_record_no)

  - name: landslide_cells
    description: >
      One row for each cell that a usable landslide touches, with the metrics that lsm.landslide_cells
      describes.
    data_tests:
      - holds:
          name: cell_metrics_are_in_range
          arguments:
            condition: >
              least(elevation, areal_fraction, centrality) >= 0
              and greatest(elevation, areal_fraction, centrality, compactness_deg / 180) <= 1

  - name: int_touched_cells
    description: One row for each cell with an elevation that a usable landslide touches.
  - name: int_model_records
    description: One row a record of the inventories that the job reads, with what is known of it.
  - name: int_records_filtered
    description: One row a record that fails a filter.
  - name: int_records_judged
    description: One row a record, with what its review and activity make of it.
  - name: int_ranked_landslides
    description: One row a usable landslide, with its priority among duplicates.
  - name: int_records_repaired
    description: One row a record of the job's inventory, with a valid geometry.
  - name: int_landslide_cells
    description: One row for each place that may stand for a landslide.
  - name: int_landslide_points
    description: One row a record with a geometry, with the point that stands for it.
  - name: int_model_landslides
    description: One row a record of the inventories that the job reads, with its cell.

  - name: landslides
    description: >
      The clean inventory: one row a record. No record is dropped. One that cannot be used has a
      reason.
    data_tests:
      - holds:
          name: usable_landslides_have_a_point_on_them
          arguments:
            condition: excluded_reason is not null or coalesce(st_dwithin(geom, point, 0.01), false)
    columns:
      - name: record_no
        description: The record's place in its file, from 1.
      - name: geom
        description: The valid geometry, in the grid's CRS.
      - name: point
        description: >
          The point itself, the middle of a line, or a cell centre in the upper third of a polygon.
      - name: was_repaired
        description: Whether the geometry was invalid.
      - name: excluded_reason
        description: Why the record cannot be used, or null.

unit_tests:
  - name: a_bow_tie_is_repaired_and_counted
    model: int_records_repaired
    overrides:
      macros:
        job: select '{"records":"00000000000000000000000000000001"}'::jsonb as parents
    given:
      - input: ref('records')
        format: sql
        rows: |
          select '00000000000000000000000000000001'::uuid as key, *, null as problem from (values
            (1, 'POLYGON((0 0, 2 2, 2 0, 0 2, 0 0))'::geometry), (2, 'POINT(1 1)'), (3, null)
          ) as records (record_no, geom)
    expect:
      format: sql
      rows: |
        select record_no, null as problem, was_repaired, geom from (values
          (1, true, st_makevalid('POLYGON((0 0, 2 2, 2 0, 0 2, 0 0))', 'method=structure')),
          (2, false, 'POINT(1 1)'),
          (3, false, null)
        ) as records (record_no, was_repaired, geom)

  - name: polygons_give_their_cells_and_other_shapes_one_point
    model: int_landslide_cells
    given:
      - input: ref('stg_grid')
        format: sql
        fixture: grid_of_4_by_4
      - input: ref('int_records_repaired')
        format: sql
        rows: |
          select * from (values
            (1, 'POLYGON((0 30, 20 30, 20 40, 0 40, 0 30))'::geometry),
            (2, 'POLYGON((31 1, 33 1, 33 3, 31 3, 31 1))'),
            (3, 'LINESTRING(2 22, 2 28, 22 28)'),
            (4, null)
          ) as records (record_no, geom)
    expect:
      rows:
        - {record_no: 1, cell: 0, x: 5, y: 35}
        - {record_no: 1, cell: 1, x: 15, y: 35}
        - {record_no: 2, cell: 771, x: 32, y: 2}
        - {record_no: 3, cell: 256, x: 9, y: 28}

  - name: duplicates_point_at_survivors_and_spare_reactivations
    model: duplicates
    overrides:
      macros:
        job: >
          select '{"distance_m":30,"overlap":0.5,"days":0,"within_source":false}'::jsonb as settings
    given:
      - input: ref('int_ranked_landslides')
        format: sql
        rows: |
          select
            rank, rank as record_no, source, source as inventory, geom, st_dimension(geom) as dimension,
            make_date(year, 1, 1)::timestamp as earliest, make_date(year, 12, 31)::timestamp as latest,
            null as event, false as is_reactivated
          from (values
            (1, 'a', 2009, 'POINT(0 0)'::geometry),
            (2, 'a', 2009, 'POINT(-5 0)'),   -- the same source
            (3, 'a', 2009, st_makeenvelope(1000, 0, 1100, 100)),
            (4, 'b', 2009, 'POINT(28 0)'),
            (5, 'b', 2014, 'POINT(1 0)'),    -- a reactivation
            (6, 'b', 2009, st_makeenvelope(1060, 0, 1160, 100)),  -- overlaps by 40 %
            (7, 'b', 2009, st_makeenvelope(1010, 10, 1020, 20)),
            (8, 'c', 2009, 'POINT(56 0)')    -- near the loser only
          ) as landslides (rank, source, year, geom)
    expect:
      rows:
        - {record_no: 4, winner_record_no: 1}
        - {record_no: 7, winner_record_no: 3}
