with polygons as materialized (
    select
        shapes.shape_no,
        shapes.value,
        st_collectionextract(case
            when st_isvalid(shapes.geom, 0) then shapes.geom
            else st_makevalid(shapes.geom, 'method=structure')
        end, 3) as geom
    from {{ source('python', 'shapes') }} as shapes
    where shapes.key = {{ parent('shapes') }} and shapes.value is not null
),

by_tile as (
    select
        tile.tile_id,
        array_agg(polygons.geom order by polygons.shape_no) as polygons,
        array_agg(polygons.value order by polygons.shape_no) as burn
    from polygons
    cross join {{ ref('stg_grid') }} as grid
    cross join lateral lsm_core.tiles_under(grid.grid, polygons.geom) as tile (tile_id)
    group by tile.tile_id
)

select
    by_tile.tile_id,
    lsm_core.rasterise(grid.grid, by_tile.tile_id, by_tile.polygons, by_tile.burn) as rast
from by_tile
cross join {{ ref('stg_grid') }} as grid
