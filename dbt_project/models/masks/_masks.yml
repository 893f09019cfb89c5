models:
  - name: searched_areas
    description: >
      One row: where a model's landslides were looked for. That is the study's boundary, or else
      the buffered convex hull of the usable landslides.
    data_tests:
      - holds:
          name: searched_areas_are_valid_areas
          arguments:
            condition: st_isvalid(geom) and st_area(geom) > 0
    columns:
      - name: geom
        description: The area, in the grid's CRS.

  - name: masks
    description: A model's masks, one row a tile and one bit a cell. Each lies within the last.
    data_tests:
      - holds:
          name: masks_are_nested
          arguments:
            condition: bit_count((searched & (~to_map)) | (landslide_free & (~searched))) = 0
    columns:
      - name: to_map
        description: Cells with an elevation, inside the boundary unless the map goes beyond it.
      - name: searched
        description: Cells in the searched area where every predictor has a value.
      - name: landslide_free
        description: Searched cells that no record of any of the study's inventories touches.

unit_tests:
  - name: the_hull_leaves_out_unusable_landslides
    model: searched_areas
    overrides:
      macros:
        job: select '{"hull_buffer_m":50}'::jsonb as settings
    given:
      - input: ref('stg_grid')
        format: sql
        fixture: grid_of_4_by_4
      - input: ref('stg_boundary')
        format: sql
        rows: select null::geometry as geom
      - input: ref('int_model_landslides')
        format: sql
        rows: |
          select * from (values ('POINT(5 5)'::geometry, null), ('POINT(900 900)', 'outside the DEM'))
            as landslides (geom, excluded_reason)
    expect:
      format: sql
      rows: select st_buffer('POINT(5 5)'::geometry, 50) as geom
