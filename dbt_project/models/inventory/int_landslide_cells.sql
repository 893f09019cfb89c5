-- The places that may stand for each landslide: a polygon's cell centres, or else its inner point.
with shapes as (
    select
        record_no as id,
        geom,
        false as touched
    from {{ ref('int_records_repaired') }}
    where not st_isempty(geom)
),

cells as (
    select
        runs.id,
        runs.tile_id,
        generate_series(runs.first_cell, runs.last_cell) as cell
    from ({{ cell_runs('shapes') }}) as runs
),

points as materialized (
    select
        shapes.id,
        lsm_core.inner_point(shapes.geom) as geom
    from shapes
    where not exists (select 1 from cells where cells.id = shapes.id)
)

select
    cells.id as record_no,
    cells.tile_id,
    cells.cell,
    lsm_core.cell_x(cells.tile_id, cells.cell, grid.west, grid.cell_m) as x,
    lsm_core.cell_y(cells.tile_id, cells.cell, grid.north, grid.cell_m) as y
from cells
cross join {{ ref('stg_grid') }} as grid
union all
select
    points.id as record_no,
    lsm_core.tile_id(place.col, place.line) as tile_id,
    lsm_core.cell_no(place.col, place.line) as cell,
    st_x(points.geom) as x,
    st_y(points.geom) as y
from points
cross join {{ ref('stg_grid') }} as grid
cross join lateral ({{ cell_of('points.geom') }}) as place
