-- Landslides start at their top. Of a polygon's cells in the upper third of its elevation range,
-- take the one nearest to their middle. The common test takes any one cell, by its hash.
with by_tile as (
    select
        tile_id,
        array_agg(cell) as cells,
        array_agg(record_no) as record_nos,
        array_agg(x) as xs,
        array_agg(y) as ys
    from {{ ref('int_landslide_cells') }}
    group by tile_id
),

with_elevation as (
    select
        cell.*,
        by_tile.tile_id,
        max(cell.elevation) over (partition by cell.record_no) as top,
        min(cell.elevation) over (partition by cell.record_no) as bottom,
        first_value(array[cell.x, cell.y]) over (
            partition by cell.record_no
            order by cell.elevation is null, hashint4extended(cell.cell, by_tile.tile_id)
        ) as any_place
    from by_tile
    cross join lateral unnest(
        by_tile.record_nos, by_tile.xs, by_tile.ys, by_tile.cells,
        lsm_core.cell_values({{ parent('dem') }}, by_tile.tile_id, by_tile.cells)
    ) as cell (record_no, x, y, cell, elevation)
),

upper_third as (
    select
        *,
        round((
            (x - avg(x) over (partition by record_no)) ^ 2
            + (y - avg(y) over (partition by record_no)) ^ 2
        )::numeric, 2) as off_centre_m2
    from with_elevation
    where elevation >= top - (top - bottom) / 3 or top is null
)

select distinct on (record_no)
    record_no,
    x,
    y,
    tile_id,
    cell,
    elevation,
    any_place
from upper_third
order by record_no asc, off_centre_m2 asc, elevation desc, tile_id asc, cell asc
