-- Each cell with an elevation that a usable landslide touches.
with landslides as (
    select
        landslides.record_no,
        landslides.geom,
        landslides.point
    from {{ ref('landslides') }} as landslides
    where landslides.key = {{ parent('landslides') }} and landslides.excluded_reason is null
),

-- Two ids a landslide: an even one for the cells that it touches, an odd one for those that it covers.
shapes as (
    select
        2 * landslides.record_no + part.is_inside::int as id,
        part.geom,
        not part.is_inside as touched
    from landslides
    cross join
        lateral (
            values (true, landslides.geom), (false, landslides.geom), (false, landslides.point)
        ) as part (is_inside, geom)
),

cells as (
    select
        runs.id / 2 as record_no,
        runs.tile_id,
        cell,
        bool_or(runs.id % 2 = 1) as has_centre_inside
    from ({{ cell_runs('shapes') }}) as runs
    cross join lateral generate_series(runs.first_cell, runs.last_cell) as cell
    group by runs.id / 2, runs.tile_id, cell
),

by_tile as (
    select
        tile_id,
        array_agg(record_no) as record_nos,
        array_agg(cell) as cells,
        array_agg(has_centre_inside) as centres
    from cells
    group by tile_id
)

select
    by_tile.tile_id,
    cell.*
from by_tile
cross join
    lateral unnest(
        by_tile.record_nos, by_tile.cells, by_tile.centres,
        lsm_core.cell_values({{ parent('dem') }}, by_tile.tile_id, by_tile.cells)
    ) as cell (record_no, cell, has_centre_inside, elevation_m)
where cell.elevation_m is not null
