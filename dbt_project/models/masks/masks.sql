{{ config(materialized='keyed') }}

with area as materialized (
    select areas.geom from {{ ref('searched_areas') }} as areas
    where areas.key = {{ parent('area') }}
),

dem as materialized (
    select
        tiles.tile_id,
        lsm_core.cells_with_value(tiles.rast) as has_elevation,
        lsm_core.cells_in(lsm_core.tile_frame(grid.grid, tiles.tile_id), area.geom) as in_area
    from {{ ref('tiles') }} as tiles
    cross join {{ ref('stg_grid') }} as grid
    cross join area
    where tiles.key = {{ parent('dem') }}
),

-- Terrain factors have a value wherever the DEM has, so only other layers are parents.
complete as (
    select
        tiles.tile_id,
        bit_and(lsm_core.cells_with_value(tiles.rast)) as has_layers
    from {{ ref('tiles') }} as tiles
    where tiles.key = any({{ parent_keys('layer') }})
    group by tiles.tile_id
    having count(*) = (select count(distinct layers.key) from ({{ parents('layer') }}) as layers)
),

-- No absence lies on any record, used or not. Its own cell counts even if it only grazes it.
landslides as (
    select
        tile.tile_id,
        array_agg(shape.geom) as shapes
    from {{ ref('int_model_landslides') }} as landslides
    cross join {{ ref('stg_grid') }} as grid
    cross join lateral (
        select landslides.geom
        where st_geometrytype(landslides.geom) != 'ST_Point'
        union all
        select lsm_core.cell_centre(grid.grid, landslides.tile_id, landslides.cell)
        where landslides.tile_id >= 0
    ) as shape (geom)
    cross join lateral lsm_core.tiles_under(grid.grid, shape.geom) as tile (tile_id)
    group by tile.tile_id
),

masks as materialized (
    select
        dem.tile_id,
        landslides.shapes,
        case
            when {{ setting('map_searched_only') }}::boolean then dem.has_elevation & dem.in_area
            else dem.has_elevation
        end as to_map,
        dem.has_elevation & dem.in_area & case
            when cardinality({{ parent_keys('layer') }}) = 0 then dem.has_elevation
            else coalesce(complete.has_layers, lsm_core.cells_with_value(null))
        end as searched
    from dem
    left join complete on dem.tile_id = complete.tile_id
    left join landslides on dem.tile_id = landslides.tile_id
)

select
    masks.tile_id,
    masks.to_map,
    masks.searched,
    masks.searched
    & ~lsm_core.cells_touched(lsm_core.tile_frame(grid.grid, masks.tile_id), masks.shapes)
        as landslide_free
from masks
cross join {{ ref('stg_grid') }} as grid
where bit_count(masks.to_map) > 0
