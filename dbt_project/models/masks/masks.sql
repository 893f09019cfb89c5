{{ config(materialized='keyed') }}

with area as (
    select
        1 as id,
        areas.geom,
        false as touched
    from {{ ref('searched_areas') }} as areas
    where areas.key = {{ parent('area') }}
),

in_area as (
    select * from ({{ cell_masks('area') }}) as masks
    where {{ on_land('masks.tile_id') }}
),

-- Terrain factors have a value wherever the DEM has, so only other layers are parents.
has_layers as (
    select
        tiles.tile_id,
        bit_and(lsm_core.cells_with_value(tiles.rast)) as cells
    from {{ ref('tiles') }} as tiles
    where tiles.key = any({{ parent_keys('layer') }})
    group by tiles.tile_id
    having count(*) = (select count(distinct layers.key) from ({{ parents('layer') }}) as layers)
),

parts as materialized (
    select
        dem.tile_id,
        lsm_core.cells_with_value(dem.rast) as has_elevation,
        coalesce(in_area.cells, lsm_core.mask_of(null)) as in_area,
        case
            when cardinality({{ parent_keys('layer') }}) = 0 then ~lsm_core.mask_of(null)
            else coalesce(has_layers.cells, lsm_core.mask_of(null))
        end as has_layers
    from {{ ref('tiles') }} as dem
    left join in_area on dem.tile_id = in_area.tile_id
    left join has_layers on dem.tile_id = has_layers.tile_id
    where dem.key = {{ parent('dem') }}
),

masks as (
    select
        tile_id,
        in_area,
        case
            when {{ setting('map_searched_only') }}::boolean then has_elevation & in_area
            else has_elevation
        end as to_map,
        has_elevation & has_layers as scorable
    from parts
)

select * from masks
where bit_count(to_map) > 0
