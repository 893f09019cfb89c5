-- Where polygons overlap, the later one in the file wins, as it does on a GIS's screen.
with polygons as (
    select
        shapes.shape_no as id,
        shapes.geom,
        false as touched,
        shapes.value
    from {{ source('python', 'shapes') }} as shapes
    where shapes.key = {{ parent('shapes') }} and shapes.value is not null and {{ near_land('shapes.geom') }}
),

by_tile as (
    select
        runs.tile_id,
        array_agg(runs.first_cell order by runs.id, runs.first_cell) as first_cells,
        array_agg(runs.last_cell order by runs.id, runs.first_cell) as last_cells,
        array_agg(polygons.value order by runs.id, runs.first_cell) as run_values
    from ({{ cell_runs('polygons') }}) as runs
    inner join polygons on runs.id = polygons.id
    where {{ on_land('runs.tile_id') }}
    group by runs.tile_id
)

select
    by_tile.tile_id,
    lsm_core.paint(
        grid.grid, by_tile.tile_id, by_tile.first_cells, by_tile.last_cells, by_tile.run_values
    ) as rast
from by_tile
cross join {{ ref('stg_grid') }} as grid
